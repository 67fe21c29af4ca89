package operations

import (
	"context"
	"errors"
	"io"
	"time"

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
	// Name and Taken are set for an encrypted backup, whose File is its path or URL.
	Name  string    `json:"name,omitempty"`
	Taken time.Time `json:"taken,omitzero"`
	// Deleted names the older backups that made way for this one.
	Deleted []string `json:"deleted,omitempty"`
	// NoStack says that it was verified with no cluster to compare it with.
	NoStack bool `json:"noStack,omitempty"`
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
	found, sources, err := snapshotSources(exported, cluster)
	if err != nil {
		return Snapshot{}, err
	}
	summary, err := backup.Save(ctx, found.Identity, file, sources...)
	return snapshotOf(file, found.Name, summary), explainUnreachable(ctx, exported, cluster, err)
}

// takeSnapshot is Backup into a temporary file that has no name. The caller closes it.
func takeSnapshot(ctx context.Context, exported []byte, cluster string) (*backup.Snapshot, error) {
	found, sources, err := snapshotSources(exported, cluster)
	if err != nil {
		return nil, err
	}
	snapshot, err := backup.Take(ctx, found.Identity, sources...)
	return snapshot, explainUnreachable(ctx, exported, cluster, err)
}

func snapshotSources(exported []byte, cluster string) (state.Cluster, []backup.Source, error) {
	found, _, members, err := reach(exported, cluster)
	if err != nil {
		return found, nil, err
	}
	peers, err := state.ControlPlanes(exported, found.Name)
	return found, []backup.Source{members, etcd.Direct{Client: members, Peers: peers}}, err
}

func explainUnreachable(ctx context.Context, exported []byte, cluster string, err error) error {
	if errors.Is(err, backup.ErrUnreachable) {
		return errors.Join(diagnose(ctx, exported, cluster, err), errNoWayToEtcd)
	}
	return err
}

var errNoWayToEtcd = errors.New("without the API, a backup needs a way from here to port 2379 of a control plane whose etcd serves; " +
	"failing that, a copy of its /var/lib/etcd/member/snap/db restores as a backup does")

// BackupTo writes a snapshot to a stream. It verifies it first, for which it needs a temporary file.
func (s *Stack) BackupTo(ctx context.Context, cluster string, to io.Writer) (_ Snapshot, err error) {
	exported, err := s.engine.Export(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	found, err := state.Find(exported, cluster)
	if err != nil {
		return Snapshot{}, err
	}
	snapshot, err := takeSnapshot(ctx, exported, found.Name)
	if err != nil {
		return Snapshot{}, err
	}
	_, err = io.Copy(to, snapshot.Reader())
	return snapshotOf("", found.Name, snapshot.Summary), errors.Join(err, snapshot.Close())
}

func (s *Stack) find(ctx context.Context, cluster string) (state.Cluster, error) {
	exported, err := s.engine.Export(ctx)
	if err != nil {
		return state.Cluster{}, err
	}
	return state.Find(exported, cluster)
}
