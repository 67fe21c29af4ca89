package engine

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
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

// unlocked runs an operation, and once more if it has met only the lock of a run that was killed.
func (s *Stack) unlocked(ctx context.Context, operation func() error) error {
	err := operation()
	if !auto.IsConcurrentUpdateError(err) {
		return err
	}
	if host, hostErr := os.Hostname(); hostErr != nil || !allEnded(plain(err).Error(), host, hasEnded) {
		return failure(fmt.Sprintf("%v\nIts run is alive, or on another machine. Wait for it, or once you know that it has ended, run `slipway unlock --stack %s`.", plain(err), s.Name))
	}
	s.Report(Event{Warning: true, Message: "taking over from a run that was killed"})
	if err := s.Unlock(ctx); err != nil {
		return err
	}
	return operation()
}

// Unlock releases the stack's lock, whoever holds it.
func (s *Stack) Unlock(ctx context.Context) error { return plain(s.auto.Cancel(ctx)) }
