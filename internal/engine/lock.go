package engine

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/fsutil"
)

// holder is how a file or bucket backend names each lock. Pulumi Cloud's locks expire by themselves.
var holder = regexp.MustCompile(`created by \S*@(\S+) \(pid (\d+)\)`)

// allEnded is true only if every lock that the text names is that of a process of this host that is gone.
func allEnded(text, host string, hasEnded func(pid int) bool) bool {
	locks := holder.FindAllStringSubmatch(text, -1)
	for _, lock := range locks {
		if pid, err := strconv.Atoi(lock[2]); err != nil || lock[1] != host || !hasEnded(pid) {
			return false
		}
	}
	return len(locks) > 0
}

// unlocked runs an operation, and again if it has met only the lock of a run that was killed.
func (s *Stack) unlocked(ctx context.Context, operation func() error) error {
	err := operation()
	if !auto.IsConcurrentUpdateError(err) {
		return err
	}
	// Pulumi releases whatever lock there is. So one run at a time takes over, and only after a look of its own:
	// another may have been quicker, and hold a live lock by now.
	if release, free := awaitTurn(ctx, turnFile(s.Name), turnTimeout); free {
		defer release()
		if err = operation(); !auto.IsConcurrentUpdateError(err) {
			return err
		}
		if host, hostErr := os.Hostname(); hostErr == nil && allEnded(plain(err).Error(), host, hasEnded) {
			s.Report(Event{Warning: true, Message: "taking over from a run that was killed"})
			if err := s.Unlock(ctx); err != nil {
				return err
			}
			return operation()
		}
	}
	return failure(fmt.Sprintf("%v\nIts run is alive, or on another machine. Wait for it, or once you know that it has ended, run `slipway unlock --stack %s`.", plain(err), s.Name))
}

const turnTimeout = 5 * time.Second

func turnFile(stack string) string {
	return filepath.Join(os.TempDir(), "slipway-"+path.Base(stack)+".takeover")
}

// awaitTurn locks a file of this host, which the system lets go of when the process ends.
func awaitTurn(ctx context.Context, file string, timeout time.Duration) (release func(), free bool) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	mutex, locked := fsutil.NewFileMutex(file), make(chan bool)
	release = func() { _ = mutex.Unlock() }
	go func() {
		held := mutex.Lock() == nil
		select {
		case locked <- held:
		case <-ctx.Done():
			if held {
				release()
			}
		}
	}()
	select {
	case free = <-locked:
	case <-ctx.Done():
	}
	return release, free
}

// Unlock releases the stack's lock, whoever holds it.
func (s *Stack) Unlock(ctx context.Context) error { return plain(s.auto.Cancel(ctx)) }
