// Package backups takes a cluster's encrypted backups, finds them, and deletes the old ones.
package backups

import (
	"context"
	"errors"
	"fmt"
	"io"

	"filippo.io/age"

	"github.com/slipway/slipway/internal/backups/archive"
	"github.com/slipway/slipway/internal/backups/store"
	"github.com/slipway/slipway/internal/config/spec"
)

// Opened is a backup that is being read.
type Opened struct {
	*archive.Backup
	io.Closer
	// Store and Name say where it is.
	Store *store.Store
	Name  string
}

// Open opens a backup by its path or URL. The settings may be nil; see store.Locate. Its errors, and those of reading the
// snapshot, name the backup. For a plain snapshot the error wraps archive.ErrNotBackup, with or without identities.
func Open(ctx context.Context, pathOrURL string, settings *spec.Backups, identities []age.Identity) (*Opened, error) {
	in, name, err := store.Locate(ctx, pathOrURL, settings)
	if err != nil {
		return nil, err
	}
	file, err := in.Read(ctx, name)
	if err != nil {
		return nil, err
	}
	backup, err := archive.Open(file, identities)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s %w", in.URL(name), err), file.Close())
	}
	backup.Snapshot = named{backup.Snapshot, in.URL(name)}
	return &Opened{Backup: backup, Closer: file, Store: in, Name: name}, nil
}

type named struct {
	from io.Reader
	name string
}

func (r named) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	// A broken connection may wrap io.EOF.
	if err != nil && err != io.EOF { //nolint:errorlint
		err = fmt.Errorf("%s %w", r.name, err)
	}
	return n, err
}
