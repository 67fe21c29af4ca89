package automation

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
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
	attempt := func() error { return s.tryLocked(ctx, operation) }
	read := func() state.Records {
		// Without the state, the lock is anybody's.
		exported, _, _ := s.exportEncrypted(ctx)
		records, _ := state.Read(exported)
		return records
	}
	return awaitRepair(ctx, s.Report, attempt, read)
}

func awaitRepair(ctx context.Context, report func(Event), attempt func() error, read func() state.Records) error {
	var firstRefused time.Time
	said := ""
	for {
		err := attempt()
		lock, isLocked := errors.AsType[lockedError](err)
		if !isLocked {
			return err
		}
		if firstRefused.IsZero() {
			firstRefused = time.Now()
		}
		why := reasonToWait(lock, time.Since(firstRefused), read)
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
// repair of another machine or account is known only by the record that it writes once it has planned.
func reasonToWait(lock lockedError, waited time.Duration, read func() state.Records) string {
	repairing := fmt.Sprintf("`slipway watch` or `slipway repair` holds the stack's lock; waiting up to %.0f minutes for it",
		repairPatience.Minutes())
	switch {
	case waited > repairPatience:
		return ""
	case lock.byRepair:
		return repairing
	case lock.onThisMachine:
		return ""
	}
	records := read()
	if len(records) != 1 || !records[0].Update.AllowsRepair() {
		return ""
	}
	isNew := func(h holder) bool { return !h.isThisAccount() && time.Since(h.since).Abs() < lockWindow }
	switch {
	case records[0].Update.Unfinished():
		return repairing
	// Pulumi Cloud names no holder.
	case slices.ContainsFunc(lock.holders, isNew), len(lock.holders) == 0 && waited < lockWindow:
		return "another run has locked the stack; waiting a minute to see whether that is for a repair"
	}
	return ""
}

// isThisAccount is true for a holder whose repair would have left word in this account's cache directory.
func (h holder) isThisAccount() bool {
	host, _ := os.Hostname()
	account, err := user.Current()
	return err == nil && h.host == host && h.user == account.Username
}
