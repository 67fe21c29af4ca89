package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/pki"
	"github.com/slipway/slipway/internal/quorum"
)

const snapshotTimeout = 30 * time.Minute

// Source is a cluster's etcd.
type Source interface {
	Members(ctx context.Context) (quorum.Members, error)
	Snapshot(ctx context.Context, member quorum.Member, timeout time.Duration, to io.Writer) error
}

// Save writes a snapshot, readable by its owner alone. The file appears only once it is verified, and never
// in place of another.
func Save(ctx context.Context, source Source, identity pki.Identity, path string) (_ Summary, err error) {
	if _, err := os.Lstat(path); err == nil {
		return Summary{}, fmt.Errorf("%s exists, and a backup is never overwritten; choose another name", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return Summary{}, err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	if err := errors.Join(download(ctx, source, draft), draft.Sync(), draft.Close()); err != nil {
		return Summary{}, err
	}
	summary, err := Verify(draft.Name(), identity)
	if err != nil {
		return Summary{}, err
	}
	// A link fails if the name was taken meanwhile. Not every file system has links.
	if err := os.Link(draft.Name(), path); err == nil || errors.Is(err, fs.ErrExist) {
		return summary, err
	}
	return summary, os.Rename(draft.Name(), path)
}

func download(ctx context.Context, source Source, to io.Writer) error {
	members, err := source.Members(ctx)
	if err != nil {
		return err
	}
	// A healthy member has just answered a linearizable read, so it holds every acknowledged write.
	i := slices.IndexFunc(members, quorum.Member.Serves)
	if i < 0 {
		// A full database is just when a backup is wanted.
		i = slices.IndexFunc(members, func(m quorum.Member) bool { return m.Alarmed })
	}
	if i < 0 {
		return members.CheckQuorum()
	}
	if err := source.Snapshot(ctx, members[i], snapshotTimeout, to); err != nil {
		return fmt.Errorf("reading the snapshot from %s: %w", members[i], err)
	}
	return nil
}
