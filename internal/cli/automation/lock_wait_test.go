package automation

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/internal/provider/state"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestAnUpdateWaitsOnlyForARepairAndNotForEver(t *testing.T) {
	finished := wire.UpdateProgress{Digest: "a", Ended: "a", ByRepair: true}
	repairing, rolling := wire.UpdateProgress{Digest: "b", Ended: "a", ByRepair: true}, wire.UpdateProgress{Digest: "b", Ended: "a"}
	here, err := os.Hostname()
	must.Succeed(t, err)
	account, err := user.Current()
	must.Succeed(t, err)
	for name, c := range map[string]struct {
		lock        lockedError
		by          holder
		unnamed     bool
		update      wire.UpdateProgress
		age         time.Duration
		held, waits time.Duration
	}{
		"a repair here":             {lock: lockedError{onThisMachine: true, byRepair: true}, held: 5 * time.Minute, waits: 5 * time.Minute},
		"an update here":            {lock: lockedError{onThisMachine: true}, update: repairing, held: time.Hour},
		"a repair elsewhere":        {update: repairing, age: time.Hour, held: time.Hour, waits: repairPatience + lockInterval},
		"a roll elsewhere":          {update: rolling, held: time.Hour},
		"a run that has just begun": {update: finished, held: time.Hour, waits: lockWindow},
		"a service's new lock":      {by: holder{host: here, user: "a service"}, update: finished, held: time.Hour, waits: lockWindow},
		"this account's":            {by: holder{host: here, user: account.Username}, update: finished, held: time.Hour},
		"Pulumi Cloud's":            {unnamed: true, update: finished, held: time.Hour, waits: lockWindow},
		"an old lock":               {update: finished, age: time.Hour, held: time.Hour},
	} {
		synctest.Test(t, func(t *testing.T) {
			start, said := time.Now(), 0
			c.by.since = start.Add(-c.age)
			if !c.unnamed {
				c.lock.holders = []holder{c.by}
			}
			attempt := func() error {
				if time.Since(start) < c.held {
					return c.lock
				}
				return nil
			}
			err := awaitRepair(t.Context(), func(Event) { said++ }, attempt, func() state.Records { return state.Records{{Update: c.update}} })
			if time.Since(start) != c.waits || errors.Is(err, ErrLocked) != (c.waits < c.held) || (said == 1) != (c.waits > 0) {
				t.Errorf("%s: got %v after %s and %d messages", name, err, time.Since(start), said)
			}
		})
	}
}

func TestARunThatIsKilledAsItLocksIsTakenOverFrom(t *testing.T) {
	ended := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^$")
	must.Succeed(t, ended.Run())
	host, err := os.Hostname()
	must.Succeed(t, err)
	name, gone := filepath.Join(t.TempDir(), "run"), ended.Process.Pid
	// run plays a process that dies after doing some work, and tells what the next one makes of a lock.
	run := func(work func(*witness), pid int, after time.Duration, want bool) {
		t.Helper()
		w, err := openWitness(t.Context(), name)
		must.Succeed(t, err)
		work(w)
		w.dismiss()
		next, err := openWitness(t.Context(), name)
		must.Succeed(t, err)
		defer next.dismiss()
		since := time.Now().Add(after).Format(time.RFC3339)
		refusal := fmt.Sprintf("locked by 1 lock(s).\n a: created by ci@%s (pid %d) at %s", host, pid, since)
		if got := next.earlier.madeAll(refusal); got != want {
			t.Errorf("%+v has made the lock of %d at %s: %t", next.earlier, pid, since, got)
		}
	}
	nothing := func(*witness) {}

	run((*witness).starting, gone, time.Second, true)
	run(nothing, os.Getpid(), time.Second, false)
	run(func(w *witness) { w.earlier = nil; w.starting(); w.began(7) }, 7, time.Second, true)
	run(nothing, gone, time.Second, false)
	run(nothing, 7, 2*lockWindow, false)
	// The proof outlives a successor that is killed too, and one that is refused, which has made no lock.
	run(func(w *witness) { w.starting(); w.began(8) }, 7, time.Second, true)
	run(func(w *witness) { w.starting(); w.began(9); w.ended(ended.ProcessState) }, 9, time.Second, false)
	run(nothing, 7, time.Second, true)
	run(func(w *witness) { w.starting(); w.began(10); w.locked() }, 7, time.Second, false)
}

func TestOnlyTheEmptyLockFileOfAnEndedRunIsDropped(t *testing.T) {
	backend, started := t.TempDir(), time.Now().Add(-time.Hour)
	files := map[string]time.Time{
		"prod/ours.json.1.tmp": started, "prod/written.json.1.tmp": started, "prod/later.json.1.tmp": time.Now(), "dev/other.json.1.tmp": started,
	}
	locks := filepath.Join(backend, ".pulumi", "locks", "organization", "slipway")
	for name, at := range files {
		file, content := filepath.Join(locks, name), ""
		if strings.Contains(name, "written") {
			content = "{}"
		}
		must.Succeed(t, errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600), os.Chtimes(file, at, at)))
	}
	w := &witness{backend: "file://" + filepath.ToSlash(backend), earlier: testimonies{{Started: started}}}
	must.Succeed(t, w.dropUnwrittenLocks("prod"))
	for name := range files {
		if _, err := os.Stat(filepath.Join(locks, name)); (err != nil) != strings.Contains(name, "ours") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
