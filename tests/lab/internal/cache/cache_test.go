package cache

import (
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/tests/lab/internal/progress"
)

func TestAnEntryIsBuiltOnceAndNeverHalfBuilt(t *testing.T) {
	entry := Cache(t.TempDir()).Entry("tool", "v1")
	failure := errors.New("interrupted")
	err := entry.Ensure(t.Context(), "fail", func(_ *progress.Step, dir string) error {
		return errors.Join(os.WriteFile(filepath.Join(dir, "half"), nil, 0o600), failure)
	})
	if !errors.Is(err, failure) || entry.exists() {
		t.Fatalf("after a failed build: error %v, entry exists = %t", err, entry.exists())
	}

	var builds atomic.Int32
	var group errgroup.Group
	for range 3 {
		group.Go(func() error {
			return entry.Ensure(t.Context(), "build", func(_ *progress.Step, dir string) error {
				builds.Add(1)
				return os.WriteFile(filepath.Join(dir, "whole"), nil, 0o600)
			})
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	if files, _ := os.ReadDir(string(entry)); builds.Load() != 1 || len(files) != 1 || files[0].Name() != "whole" {
		t.Errorf("%d builds left %v", builds.Load(), files)
	}
}
