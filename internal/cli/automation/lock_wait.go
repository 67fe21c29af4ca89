package automation

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/provider/state"
)

const (
	// repairPatience outlasts the replacement of a node under the default timeouts.
	repairPatience = 30 * time.Minute
	lockInterval   = 5 * time.Second
)

// unlocked is tryLocked, which an ordinary operation repeats while a repair or a watcher holds the lock.
func (s *Stack) unlocked(ctx context.Context, operation func(locked func()) error) error {
	if s.onRecord {
		return s.tryLocked(ctx, operation)
	}
	return awaitRepair(ctx, s.Report, func() error { return s.tryLocked(ctx, operation) }, func(lock lockedError) string {
		return reasonToWait(lock, func() state.Records {
			// Without the state, the lock is anybody's.
			exported, _, _ := s.exportEncrypted(ctx)
			records, _ := state.Read(exported)
			return records
		})
	})
}

func awaitRepair(ctx context.Context, report func(Event), attempt func() error, reason func(lockedError) string) error {
	deadline, said := time.Now().Add(repairPatience), ""
	for {
		err := attempt()
		lock, isLocked := errors.AsType[lockedError](err)
		if !isLocked || time.Now().After(deadline) {
			return err
		}
		why := reason(lock)
		if why == "" {
			return err
		}
		if why != said {
			report(Event{Warning: true, Message: why})
			said = why
		}
		if wait.Pause(ctx, lockInterval) != nil {
			return err
		}
	}
}

// reasonToWait is empty unless the lock is, or may yet prove to be, a repair's. A lock does not say whose it is, so a
// repair on another machine is known only by the record that it writes once it has planned.
func reasonToWait(lock lockedError, read func() state.Records) string {
	repairing := fmt.Sprintf("`slipway watch` or `slipway repair` holds the stack's lock; waiting up to %.0f minutes for it",
		repairPatience.Minutes())
	if lock.byRepair {
		return repairing
	}
	if lock.onThisMachine {
		return ""
	}
	records := read()
	if len(records) != 1 || !records[0].Update.AllowsRepair() {
		return ""
	}
	here, _ := os.Hostname()
	isNew := func(h holder) bool { return h.host != here && time.Since(h.since).Abs() < lockWindow }
	switch {
	case records[0].Update.Unfinished():
		return repairing
	case slices.ContainsFunc(lock.holders, isNew):
		return "another machine has just locked the stack; waiting a minute to see whether that is for a repair"
	}
	return ""
}
