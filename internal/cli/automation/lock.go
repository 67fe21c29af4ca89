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

	"github.com/slipway/slipway/internal/backups/kit"
)

// holder is the run that has made a lock.
type holder struct {
	user  string
	host  string
	pid   int
	since time.Time
}

// These are how a file or bucket backend counts and names its locks. Pulumi Cloud's expire by themselves.
var (
	lockCount  = regexp.MustCompile(`locked by (\d+) lock`)
	lockHolder = regexp.MustCompile(`created by (.*)@(\S+) \(pid (\d+)\) at (\S+)`)
)

// holders returns none unless it can read them all.
func holders(refusal string) (list []holder) {
	for _, match := range lockHolder.FindAllStringSubmatch(refusal, -1) {
		pid, pidErr := strconv.Atoi(match[3])
		since, timeErr := time.Parse(time.RFC3339, match[4])
		if pidErr == nil && timeErr == nil {
			list = append(list, holder{user: match[1], host: match[2], pid: pid, since: since})
		}
	}
	if count := lockCount.FindStringSubmatch(refusal); count == nil || count[1] != strconv.Itoa(len(list)) {
		return nil
	}
	return list
}

// madeAll tells whether a refusal names no lock but those of these runs. Pulumi can only release all at once.
func (all testimonies) madeAll(refusal string) bool {
	locks := holders(refusal)
	isAnothers := func(lock holder) bool {
		return !slices.ContainsFunc(all, func(t testimony) bool { return t.made(lock) })
	}
	return len(locks) > 0 && !slices.ContainsFunc(locks, isAnothers)
}

// ErrLocked says that another run holds the stack's lock.
var ErrLocked = errors.New("the stack is locked")

// lockedError is ErrLocked with what is known of the holder.
type lockedError struct {
	text    string
	holders []holder
	// onThisMachine says that its run is known to be alive, and byRepair that it is one with the settings last applied.
	onThisMachine, byRepair bool
}

func (e lockedError) Error() string      { return e.text }
func (lockedError) Is(target error) bool { return target == ErrLocked }

// tryLocked runs an operation, and again if it has met only the lock of a run that is proved to have ended.
// The operation calls locked once it has the lock.
func (s *Stack) tryLocked(ctx context.Context, operation func(locked func()) error) error {
	w, err := s.summon(ctx)
	held, isHeld := errors.AsType[heldError](err)
	switch {
	case isHeld && (s.onRecord || held.byRepair):
		text := fmt.Sprintf("the stack %s is locked. Its run is alive, on this machine. Wait for it.", s.Name)
		return lockedError{text: text, onThisMachine: true, byRepair: held.byRepair}
	// Nobody may be there to release a lock that no witness has seen.
	case err != nil && s.onRecord:
		return err
	case err != nil:
		return s.explainLock(operation(func() {}), isHeld)
	}
	s.command.witness = w
	defer func() {
		s.command.witness = nil
		w.dismiss()
	}()

	if err := w.dropUnwrittenLocks(s.Name); err != nil {
		return err
	}
	err = operation(w.locked)
	if auto.IsConcurrentUpdateError(err) && w.earlier.madeAll(plain(err).Error()) {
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
	if !auto.IsConcurrentUpdateError(err) {
		return err
	}
	refusal := plain(err).Error()
	advice := fmt.Sprintf("Its run may be alive. Wait for it, or once you know that it has ended, run `slipway unlock --stack %s`.", s.Name)
	if alive {
		advice = "Its run is alive, on this machine. Wait for it."
	}
	return lockedError{text: refusal + "\n" + advice, holders: holders(refusal), onThisMachine: alive}
}

// Unlock releases the stack's lock, whoever holds it.
func (s *Stack) Unlock(ctx context.Context) error {
	_, err := s.run(ctx, nil, "cancel", "--yes")
	return err
}

// ReleaseDeadLock releases the lock that a run of this machine with the settings last applied has left, if it is proved to
// have ended. A lock that is another's stays, and is no error.
func (s *Stack) ReleaseDeadLock(ctx context.Context) error {
	w, err := s.summon(ctx)
	if errors.Is(err, errHeld) {
		return nil
	} else if err != nil {
		return err
	}
	w.dismiss()
	if !slices.ContainsFunc(w.earlier, func(t testimony) bool { return t.ByRepair }) {
		return nil
	}
	err = s.WithRecord(ctx, kit.Settings{}, func(private *Stack) error {
		return private.Hold(ctx, "slipway, after a repair that did not end", func(context.Context) error { return nil })
	})
	if errors.Is(err, ErrLocked) {
		return nil
	}
	return err
}
