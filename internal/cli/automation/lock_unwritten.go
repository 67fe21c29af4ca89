package automation

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"
)

// writeTimeout is far longer than a live run takes to fill its lock's file.
const writeTimeout = 5 * time.Second

// dropUnwrittenLocks deletes the empty file that a run leaves in a file backend if it is killed while it writes its lock.
// Pulumi would fail on that in every later update, and name no holder.
func (w *witness) dropUnwrittenLocks(stack string) error {
	backend, isFile := backendDir(w.backend)
	if !isFile || len(w.earlier) == 0 {
		return nil
	}
	err := filepath.WalkDir(filepath.Join(backend, ".pulumi", "locks"), func(file string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(file) != ".tmp" || filepath.Base(filepath.Dir(file)) != path.Base(stack) {
			return err
		}
		info, err := entry.Info()
		if err != nil || info.Size() > 0 || time.Since(info.ModTime()) < writeTimeout {
			return err
		}
		if !slices.ContainsFunc(w.earlier, func(t testimony) bool { return t.covers(info.ModTime()) }) {
			return nil
		}
		return os.Remove(file)
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
