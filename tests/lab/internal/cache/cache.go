// Package cache keeps what is slow to make in the user's cache directory, where every checkout finds it.
package cache

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/slipway/slipway/tests/lab/internal/progress"
)

// Cache is a directory of entries.
type Cache string

// Default is the user's cache.
func Default() (Cache, error) {
	dir, err := os.UserCacheDir()
	return Cache(filepath.Join(dir, "slipway-lab")), err
}

// Entry is a directory that is either complete or absent, and never changes.
type Entry string

// Entry names the result of a recipe: everything that the content depends on.
func (c Cache) Entry(name string, recipe ...string) Entry {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", recipe))
	return Entry(filepath.Join(string(c), fmt.Sprintf("%s-%x", name, sum[:6])))
}

// Path names a file in the entry.
func (e Entry) Path(name string) string { return filepath.Join(string(e), name) }

// Ensure makes the entry unless it exists. build fills an empty directory, which becomes the entry on success.
func (e Entry) Ensure(ctx context.Context, title string, build func(step *progress.Step, dir string) error) error {
	if e.exists() {
		return nil
	}
	return progress.Do(title, func(step *progress.Step) error {
		unlock, err := Lock(ctx, string(e)+".lock")
		if err != nil {
			return err
		}
		defer unlock()
		if e.exists() {
			return nil
		}
		// Each attempt has its own directory, since a killed run's commands may still be writing to theirs.
		attempts := string(e) + ".partial"
		_ = os.RemoveAll(attempts)
		defer func() { _ = os.RemoveAll(attempts) }()
		dir := filepath.Join(attempts, fmt.Sprint(time.Now().UnixNano()))
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		if err := build(step, dir); err != nil {
			return err
		}
		return os.Rename(dir, string(e))
	})
}

func (e Entry) exists() bool {
	_, err := os.Stat(string(e))
	return err == nil
}

// Lock waits, as long as ctx allows, for a lock that other processes respect and that dies with this one.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = file.Close() }
	for {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return unlock, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) || ctx.Err() != nil {
			unlock()
			return nil, fmt.Errorf("lock %s: %w", path, errors.Join(err, ctx.Err()))
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// Digest sums the names and contents of the files under root, for a recipe.
func Digest(files fs.FS, root string) (string, error) {
	sum := sha256.New()
	err := fs.WalkDir(files, root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, path)
		sum.Write(fmt.Appendf(nil, "%q %d\n", path, len(content)))
		sum.Write(content)
		return err
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

// DigestFile is Digest for one file.
func DigestFile(path string) (string, error) {
	return Digest(os.DirFS(filepath.Dir(path)), filepath.Base(path))
}
