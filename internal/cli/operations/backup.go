package operations

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/slipway/slipway/internal/clients/backup"
	"github.com/slipway/slipway/internal/clients/etcd"
	"github.com/slipway/slipway/internal/provider/state"
)

// Snapshot describes a backup that has been verified.
type Snapshot struct {
	File     string `json:"file"`
	Cluster  string `json:"cluster"`
	Revision int64  `json:"revision"`
	Bytes    int64  `json:"bytes"`
	// Survivor names the member that it was taken from, if that had no quorum. The last writes may then be missing.
	Survivor string `json:"survivor,omitempty"`
	// Raw says that the file is a member's database, with no checksum.
	Raw bool `json:"raw,omitempty"`
	// Alarmed says that etcd had raised an alarm, as it does when it is full. A restore clears that.
	Alarmed bool `json:"alarmed,omitempty"`
}

func snapshotOf(file, cluster string, s backup.Summary) Snapshot {
	return Snapshot{File: file, Cluster: cluster, Revision: s.Revision, Bytes: s.Bytes, Survivor: s.Survivor, Raw: s.Raw, Alarmed: s.Alarmed}
}

// Backup writes a snapshot of etcd to a new file. An empty cluster is the stack's only one. If the way through the API
// fails, it asks the members at their own addresses.
func (s *Stack) Backup(ctx context.Context, cluster, file string) (Snapshot, error) {
	exported, err := s.engine.Export(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	found, _, members, err := reach(exported, cluster)
	if err != nil {
		return Snapshot{}, err
	}
	peers, err := state.ControlPlanes(exported, found.Name)
	if err != nil {
		return Snapshot{}, err
	}
	summary, err := backup.Save(ctx, found.Identity, file, members, etcd.Direct{Client: members, Peers: peers})
	if errors.Is(err, backup.ErrUnreachable) {
		err = errors.Join(diagnose(ctx, exported, cluster, err), errNoWayToEtcd)
	}
	return snapshotOf(file, found.Name, summary), err
}

var errNoWayToEtcd = errors.New("without the API, a backup needs a way from here to port 2379 of a control plane whose etcd serves; " +
	"failing that, a copy of its /var/lib/etcd/member/snap/db restores as a backup does")

// BackupTo writes a snapshot to a stream. It verifies it first, for which it needs a temporary file.
func (s *Stack) BackupTo(ctx context.Context, cluster string, to io.Writer) (_ Snapshot, err error) {
	dir, err := os.MkdirTemp("", "slipway-")
	if err != nil {
		return Snapshot{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	snapshot, err := s.Backup(ctx, cluster, filepath.Join(dir, "snapshot"))
	if err != nil {
		return Snapshot{}, err
	}
	file, err := os.Open(snapshot.File)
	if err != nil {
		return Snapshot{}, err
	}
	_, err = io.Copy(to, file)
	return snapshot, errors.Join(err, file.Close())
}

// VerifyBackup checks that a file is whole and is the cluster's. It needs the stack's state, and not the cluster.
func (s *Stack) VerifyBackup(ctx context.Context, cluster, file string) (Snapshot, error) {
	found, err := s.find(ctx, cluster)
	if errors.Is(err, state.ErrNoCluster) {
		return Snapshot{}, errors.New("the stack holds no cluster, and so no keys to check the file against; name its stack with --stack")
	} else if err != nil {
		return Snapshot{}, err
	}
	summary, err := backup.Verify(file, found.Identity)
	if errors.Is(err, backup.ErrForeign) {
		return Snapshot{}, fmt.Errorf("%w than %s; name its own with --stack or --cluster", err, found.Name)
	}
	return snapshotOf(file, found.Name, summary), err
}

// checkRestorable is VerifyBackup with the remedies of a restore. It returns the cluster's name.
func (s *Stack) checkRestorable(ctx context.Context, cluster, file string) (string, error) {
	found, err := s.find(ctx, cluster)
	if errors.Is(err, state.ErrNoCluster) {
		return "", withoutField(backup.NoKeys)
	} else if err != nil {
		return "", err
	}
	if _, err := backup.Verify(file, found.Identity); err != nil {
		return "", withoutField(backup.Problem(err))
	}
	return found.Name, nil
}

func (s *Stack) find(ctx context.Context, cluster string) (state.Cluster, error) {
	exported, err := s.engine.Export(ctx)
	if err != nil {
		return state.Cluster{}, err
	}
	return state.Find(exported, cluster)
}
