package backups

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/backups/archive"
	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/backups/store"
	"github.com/slipway/slipway/internal/clients/backup"
	"github.com/slipway/slipway/internal/config/spec"
)

// Content is what goes into one backup.
type Content struct {
	Kit      kit.Kit
	Snapshot *backup.Snapshot
	Taken    time.Time
	// BeforeUpgrade makes it a backup of that kind.
	BeforeUpgrade bool
}

func (c Content) kind() Kind {
	switch {
	case c.Snapshot.Summary.Survivor != "":
		return NoQuorum
	case c.BeforeUpgrade:
		return BeforeUpgrade
	}
	return Regular
}

// Saved is a backup that is in its store.
type Saved struct {
	Entry
	// Deleted names the older backups that made way for it.
	Deleted []string
	// NotDeleted says why others that should have gone are still there. The backup is sound all the same.
	NotDeleted error
}

// Save encrypts and stores a backup, and then deletes those that the settings no longer keep. The settings have their defaults.
func Save(ctx context.Context, settings spec.Backups, content Content) (Saved, error) {
	recipients, err := settings.AgeRecipients()
	if err != nil {
		return Saved{}, err
	}
	to, err := store.Open(ctx, settings)
	if err != nil {
		return Saved{}, err
	}
	// Making it would put the backups of a share that is not mounted on this machine's own disk.
	if location := to.Location(); !location.IsBucket() {
		if _, err := os.Stat(location.Path); errors.Is(err, fs.ErrNotExist) {
			return Saved{}, fmt.Errorf("backups.url: the directory %s does not exist; mount its share, or make it", location.Path)
		}
	}
	k := content.Kit
	earlier, err := listOwn(ctx, to, k.Identity.ID)
	if err != nil {
		return Saved{}, err
	}
	entry := Entry{
		Cluster: k.Cluster, Fingerprint: Fingerprint(k.Identity.ID), Number: 1, Taken: content.Taken.UTC().Truncate(time.Second), Kind: content.kind(),
	}
	if len(earlier) > 0 {
		entry.Number += earlier[len(earlier)-1].Number
	}
	entry.Name = entry.fileName()
	entry.URL = to.URL(entry.Name)

	manifest := archive.Manifest{
		Cluster: k.Cluster, ClusterID: k.Identity.ID, Taken: entry.Taken, Snapshot: archive.SnapshotOf(content.Snapshot.Summary),
	}
	err = to.Write(ctx, entry.Name, func(file io.Writer) error {
		return archive.Write(counter{file, &entry.Bytes}, recipients, manifest, k, content.Snapshot.Reader)
	})
	if err != nil {
		return Saved{}, err
	}

	stored, err := listOwn(ctx, to, k.Identity.ID)
	if err != nil {
		return Saved{}, err
	}
	i := slices.IndexFunc(stored, func(e Entry) bool { return e.Name == entry.Name && e.Bytes == entry.Bytes })
	if i < 0 {
		return Saved{}, fmt.Errorf("the store accepted %s, and does not list it with its %d bytes, so no older backup was deleted; "+
			"check the store", entry.URL, entry.Bytes)
	}
	saved := Saved{Entry: entry}
	// What comes later is another run's, which does its own deleting.
	for _, old := range expired(stored[:i+1], settings) {
		saved.NotDeleted = to.Delete(ctx, old.Name)
		if saved.NotDeleted != nil {
			break
		}
		saved.Deleted = append(saved.Deleted, old.Name)
	}
	return saved, nil
}

func listOwn(ctx context.Context, in *store.Store, clusterID string) ([]Entry, error) {
	entries, err := List(ctx, in)
	return Of(entries, clusterID), err
}

type counter struct {
	to    io.Writer
	bytes *int64
}

func (c counter) Write(p []byte) (int, error) {
	n, err := c.to.Write(p)
	*c.bytes += int64(n)
	return n, err
}

const writeCheck = ".slipway-write-check"

// CheckWritable lists a store, writes a small file to it, and deletes that. It makes a directory that is missing.
func CheckWritable(ctx context.Context, settings spec.Backups) error {
	to, err := store.Open(ctx, settings)
	if err != nil {
		return err
	}
	// This comes first because it has the shorter deadline.
	if _, err := to.List(ctx); err != nil {
		return err
	}
	err = to.Write(ctx, writeCheck, func(file io.Writer) error {
		_, err := io.WriteString(file, "Slipway wrote this to see that it can. It may be deleted.\n")
		return err
	})
	if err == nil {
		// A bucket may be set to refuse all deleting.
		_ = to.Delete(ctx, writeCheck)
	}
	return err
}
