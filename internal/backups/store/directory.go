package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// directory does without the blob library's driver, which never syncs: older backups are deleted on the strength of a write.
type directory string

const draftPrefix = ".slipway-partial-"

func (d directory) path(name string) string { return filepath.Join(string(d), name) }

func (d directory) folder(name string) backend { return directory(d.path(name)) }

func (d directory) list(context.Context) ([]Object, error) {
	entries, err := os.ReadDir(string(d))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var objects []Object
	for _, entry := range entries {
		info, err := entry.Info()
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case info.Mode().IsRegular():
			objects = append(objects, Object{Name: entry.Name(), Bytes: info.Size(), Modified: info.ModTime()})
		}
	}
	return objects, nil
}

func (d directory) read(_ context.Context, name string) (io.ReadCloser, error) {
	file, err := os.Open(d.path(name))
	if failure, hasPath := errors.AsType[*fs.PathError](err); hasPath {
		return nil, failure.Err
	}
	return file, err
}

func (d directory) write(ctx context.Context, name string, content func(io.Writer) error) error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	d.removeAbandonedDrafts(ctx)
	draft, err := os.CreateTemp(string(d), draftPrefix)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	// Closing the file is what stops a writer that does not watch the context.
	stop := context.AfterFunc(ctx, func() { _ = draft.Close() })
	err = content(draft)
	if !stop() {
		return context.Cause(ctx)
	}
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), d.path(name)); err != nil {
		return err
	}
	// Not every system can sync a directory.
	if dir, err := os.Open(string(d)); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
	return nil
}

// removeAbandonedDrafts frees the space of writes that were killed. Failing to is no reason to go without a backup.
func (d directory) removeAbandonedDrafts(ctx context.Context) {
	objects, _ := d.list(ctx)
	for _, o := range objects {
		if strings.HasPrefix(o.Name, draftPrefix) && time.Since(o.Modified) > transferTimeout {
			_ = d.remove(ctx, o.Name)
		}
	}
}

func (d directory) remove(_ context.Context, name string) error {
	if err := os.Remove(d.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (directory) signedURL(context.Context, string, time.Duration) (string, error) {
	return "", ErrNoSignedURL
}
