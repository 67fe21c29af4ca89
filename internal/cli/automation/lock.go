package automation

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
)

// holder is the run that has made a lock.
type holder struct {
	host  string
	pid   int
	since time.Time
}

// These are how a file or bucket backend counts and names its locks. Pulumi Cloud's expire by themselves.
var (
	lockCount  = regexp.MustCompile(`locked by (\d+) lock`)
	lockHolder = regexp.MustCompile(`created by .*@(\S+) \(pid (\d+)\) at (\S+)`)
)

// holders returns none unless it can read them all.
func holders(refusal string) (list []holder) {
	for _, match := range lockHolder.FindAllStringSubmatch(refusal, -1) {
		pid, pidErr := strconv.Atoi(match[2])
		since, timeErr := time.Parse(time.RFC3339, match[3])
		if pidErr == nil && timeErr == nil {
			list = append(list, holder{match[1], pid, since})
		}
	}
	if count := lockCount.FindStringSubmatch(refusal); count == nil || count[1] != strconv.Itoa(len(list)) {
		return nil
	}
	return list
}

// madeAll tells whether a refusal names no lock but this run's. Pulumi can only release all at once.
func (t testimony) madeAll(refusal string) bool {
	locks := holders(refusal)
	return len(locks) > 0 && !slices.ContainsFunc(locks, func(lock holder) bool { return !t.made(lock) })
}

// unlocked runs an operation, and again if it has met only the lock of a run that is proved to have ended.
// The operation calls locked once it has the lock.
func (s *Stack) unlocked(ctx context.Context, operation func(locked func()) error) error {
	w, err := s.summon(ctx)
	if err != nil {
		return s.explainLock(operation(func() {}), errors.Is(err, errHeld))
	}
	s.command.witness = w
	defer func() {
		s.command.witness = nil
		w.dismiss()
	}()

	err = operation(w.locked)
	if auto.IsConcurrentUpdateError(err) && w.last.madeAll(plain(err).Error()) {
		s.Report(Event{Warning: true, Message: "taking over from a run that was killed"})
		err = s.Unlock(ctx)
		if err == nil {
			err = operation(w.locked)
		}
	}
	if err == nil {
		w.forget()
	}
	return s.explainLock(err, false)
}

func (s *Stack) explainLock(err error, alive bool) error {
	switch {
	case !auto.IsConcurrentUpdateError(err):
		return err
	case alive:
		return failure(fmt.Sprintf("%v\nIts run is alive, on this machine. Wait for it.", plain(err)))
	}
	return failure(fmt.Sprintf("%v\nIts run may be alive. Wait for it, or once you know that it has ended, run `slipway unlock --stack %s`.",
		plain(err), s.Name))
}

// Unlock releases the stack's lock, whoever holds it.
func (s *Stack) Unlock(ctx context.Context) error { return plain(s.auto.Cancel(ctx)) }

// ErrLocked says that another run holds the stack's lock.
var ErrLocked = errors.New("the stack is locked")
