package operations

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"filippo.io/age"

	"github.com/slipway/slipway/internal/backups"
	"github.com/slipway/slipway/internal/backups/archive"
	"github.com/slipway/slipway/internal/clients/backup"
	"github.com/slipway/slipway/internal/config/spec"
)

// Verification says which backup to verify.
type Verification struct {
	// Backup is a path, a URL, or a name in the cluster's store. Empty, it is the cluster's newest there.
	Backup string
	// IdentityFile holds the key of an encrypted backup.
	IdentityFile string
	// Cluster is the cluster's name, if the stack holds several.
	Cluster string
}

// ErrNeedsStack is wrapped by the error for a plain snapshot, when there is no cluster to check it against.
var ErrNeedsStack = errors.New("only a stack's state has the keys to check a plain snapshot against; name its stack with --stack")

// Verify reads a backup to its end. If the stack holds a cluster, the backup must be that one's. It asks the cluster nothing.
func (s *Stack) Verify(ctx context.Context, v Verification) (snapshot Snapshot, err error) {
	err = s.withBackupContext(ctx, v.Cluster, func(known backupContext) (err error) {
		snapshot, err = known.verify(ctx, v)
		return err
	})
	return snapshot, err
}

// VerifyAlone is Verify with no stack.
func VerifyAlone(ctx context.Context, v Verification) (Snapshot, error) {
	return backupContext{}.verify(ctx, v)
}

func (c backupContext) verify(ctx context.Context, v Verification) (_ Snapshot, err error) {
	var identities []age.Identity
	if v.IdentityFile != "" {
		identities, err = archive.ReadIdentities(v.IdentityFile)
		if err != nil {
			return Snapshot{}, err
		}
	}
	where, err := c.locate(ctx, v.Backup)
	if err != nil {
		return Snapshot{}, err
	}
	opened, err := backups.Open(ctx, where, c.settings, identities)
	switch {
	case errors.Is(err, archive.ErrNotBackup):
		return c.verifyPlain(where, err)
	case errors.Is(err, archive.ErrNoIdentity):
		return Snapshot{}, fmt.Errorf("%w; name the key's file with --identity", err)
	case errors.Is(err, archive.ErrWrongKey):
		return Snapshot{}, fmt.Errorf("%w; name the private key of one of the backups.recipients that the stack had then", err)
	case err != nil:
		return Snapshot{}, err
	}
	defer func() { err = errors.Join(err, opened.Close()) }()

	where = opened.Store.URL(opened.Name)
	if own, theirs := c.cluster, opened.Kit.Identity; own != nil && (theirs.ID != own.Identity.ID || theirs.Kubernetes != own.Identity.Kubernetes) {
		return Snapshot{}, fmt.Errorf("%s is a backup of another cluster, named %s, than this stack's %s; name its own with --stack or --cluster, "+
			"or verify it where there is no stack", where, printable(opened.Kit.Cluster), own.Name)
	}
	if _, err := io.Copy(io.Discard, opened.Snapshot); err != nil {
		return Snapshot{}, err
	}
	snapshot := snapshotOf(where, printable(opened.Kit.Cluster), opened.Manifest.Snapshot.Summary())
	snapshot.Name, snapshot.Taken, snapshot.NoStack = opened.Name, opened.Manifest.Taken, c.cluster == nil
	return snapshot, nil
}

// locate returns a backup's path or URL. A file here comes before one of that name in the store.
func (c backupContext) locate(ctx context.Context, name string) (string, error) {
	if name == "" {
		return c.newest(ctx)
	}
	if _, err := os.Stat(name); err == nil || c.settings == nil || !backups.IsName(name) {
		return name, nil
	}
	in, err := c.open(ctx, "")
	if err != nil {
		return "", err
	}
	return in.URL(name), nil
}

func (c backupContext) newest(ctx context.Context) (string, error) {
	list, err := c.list(ctx, "")
	if err != nil {
		return "", err
	}
	own := slices.DeleteFunc(list.Backups, func(b StoredBackup) bool { return b.Foreign })
	if len(own) == 0 {
		return "", fmt.Errorf("there is no backup of this cluster in %s; `slipway backup` takes one", list.URL)
	}
	newest := own[len(own)-1]
	if slices.ContainsFunc(own, func(b StoredBackup) bool { return b.Fingerprint != newest.Fingerprint }) {
		return "", fmt.Errorf("%s has the backups of several clusters, and the stack holds none; name one that `slipway backup --list` shows", list.URL)
	}
	return newest.URL, nil
}

func (c backupContext) verifyPlain(where string, notEncrypted error) (Snapshot, error) {
	location, err := spec.ParseBackupURL(where)
	switch {
	case err != nil || location.IsBucket() || strings.HasSuffix(where, ".age"):
		return Snapshot{}, fmt.Errorf("%w, or its start is damaged", notEncrypted)
	case c.cluster == nil:
		return Snapshot{}, fmt.Errorf("%w, and %w", notEncrypted, ErrNeedsStack)
	}
	summary, err := backup.Verify(location.Path, c.cluster.Identity)
	if errors.Is(err, backup.ErrForeign) {
		return Snapshot{}, fmt.Errorf("%w than %s; name its own with --stack or --cluster", err, c.cluster.Name)
	}
	return snapshotOf(where, c.cluster.Name, summary), err
}
