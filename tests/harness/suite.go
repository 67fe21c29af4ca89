package harness

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/clients/wait"
)

// suiteTimeout is as long as the Makefile lets a suite run.
const suiteTimeout = 3 * time.Hour

var soak = flag.Bool("soak", false, "also run the long scenarios")

// Main is the TestMain of a package that needs the lab. It returns the exit code.
func Main(m *testing.M) int {
	flag.Parse()
	if testing.Short() {
		return m.Run()
	}
	if os.Getenv("SLIPWAY_LAB") == "" {
		fmt.Fprintln(os.Stderr, "These tests need the lab: run `make test`, or skip them with `go test -short ./...`.")
		return 1
	}
	// `go test ./tests/...` runs packages side by side, and each scenario wants the lab empty.
	lock, err := lockDir(BackendDir(), suiteTimeout)
	if err != nil {
		fmt.Fprintln(os.Stderr, "The lab is not free:", err)
		return 1
	}
	defer func() { _ = lock.Close() }()
	return m.Run()
}

// lockDir waits until no other process holds a directory. Closing the result, or ending, releases it.
func lockDir(path string, timeout time.Duration) (*os.File, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	err = wait.For(context.Background(), timeout, func(context.Context) error {
		return syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("another suite holds %s: %w", path, err), dir.Close())
	}
	return dir, nil
}

// InSoak reports whether -soak is given.
func InSoak() bool { return *soak }

// OnlyInSoak skips a scenario or a step unless -soak is given. That keeps `make test` under 75 minutes on a new
// machine with two cores.
func OnlyInSoak(t *testing.T) {
	t.Helper()
	if !InSoak() {
		t.Skip("runs in `make soak`")
	}
}
