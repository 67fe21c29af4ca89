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
	"strings"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/plan/quorum"
)

const (
	snapshotTimeout = 30 * time.Minute
	// membersTimeout rides out a failover.
	membersTimeout = 30 * time.Second
)

// ErrUnreachable is wrapped by the error of a Save that found no member to read.
var ErrUnreachable = errors.New("no snapshot can be taken")

// Source is a cluster's etcd.
type Source interface {
	Members(ctx context.Context) (quorum.Members, error)
	Snapshot(ctx context.Context, member quorum.Member, timeout time.Duration, to io.Writer) error
}

// Save writes a snapshot, readable by its owner alone. The file appears only once it is verified, and never
// in place of another. It comes from the first source that has a member to read.
func Save(ctx context.Context, identity pki.Identity, path string, sources ...Source) (_ Summary, err error) {
	if _, err := os.Lstat(path); err == nil {
		return Summary{}, fmt.Errorf("%s exists, and a backup is never overwritten; choose another name", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return Summary{}, err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	member, err := download(ctx, sources, draft)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return Summary{}, err
	}
	summary, err := Verify(draft.Name(), identity)
	if err != nil {
		return Summary{}, err
	}
	if summary.Raw {
		return Summary{}, fmt.Errorf("the snapshot from %s is cut short: its checksum is missing", member)
	}
	if member.Leaderless {
		summary.Survivor = member.Name
	}
	// A link fails if the name was taken meanwhile. Not every file system has links.
	if err := os.Link(draft.Name(), path); err == nil || errors.Is(err, fs.ErrExist) {
		return summary, err
	}
	return summary, os.Rename(draft.Name(), path)
}

// Take reads a snapshot into a temporary file that has no name, verifies it and clears its alarms. The caller closes it.
func Take(ctx context.Context, identity pki.Identity, sources ...Source) (*Snapshot, error) {
	draft, err := temporaryDatabase()
	if err != nil {
		return nil, err
	}
	member, err := download(ctx, sources, draft.file)
	if err != nil {
		return nil, errors.Join(err, draft.close())
	}
	snapshot, err := prepare(draft, fmt.Sprintf("the snapshot from %s", member), identity)
	if err != nil {
		return nil, err
	}
	if snapshot.Summary.Raw {
		return nil, errors.Join(fmt.Errorf("the snapshot from %s is cut short: its checksum is missing", member), snapshot.Close())
	}
	if member.Leaderless {
		snapshot.Summary.Survivor = member.Name
	}
	return snapshot, nil
}

func download(ctx context.Context, sources []Source, to io.Writer) (quorum.Member, error) {
	var failures []string
	for _, source := range sources {
		member, err := choose(ctx, source)
		if err != nil {
			failures = append(failures, err.Error())
			continue
		}
		if err := source.Snapshot(ctx, member, snapshotTimeout, to); err != nil {
			return member, fmt.Errorf("reading the snapshot from %s: %w", member, err)
		}
		return member, nil
	}
	return quorum.Member{}, fmt.Errorf("%w: %s", ErrUnreachable, strings.Join(failures, "; "))
}

func choose(ctx context.Context, source Source) (quorum.Member, error) {
	ctx, cancel := context.WithTimeout(ctx, membersTimeout)
	defer cancel()
	members, err := source.Members(ctx)
	if err != nil {
		return quorum.Member{}, err
	}
	// A healthy member holds every acknowledged write.
	i := slices.IndexFunc(members, quorum.Member.Serves)
	if i < 0 {
		// A full database or a lost quorum is just when a backup is wanted.
		i = slices.IndexFunc(members, func(m quorum.Member) bool { return (m.Alarmed || m.Leaderless) && !m.Corrupt && !m.Learner })
	}
	if i < 0 {
		return quorum.Member{}, members.CheckQuorum()
	}
	return members[i], nil
}
