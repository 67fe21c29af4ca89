package watch

import (
	"maps"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/plan/machine"
)

const (
	// claimLife is how long an attempt counts as running after its watcher has last said so.
	claimLife = 30 * time.Second
	// The pause after an attempt that has not helped doubles from firstPause to longestPause.
	firstPause   = 30 * time.Second
	longestPause = 30 * time.Minute
	// A machine is not replaced if mostRelapses of its slot were in the relapseTime before it broke.
	mostRelapses = 3
	relapseTime  = 24 * time.Hour
	// keptRepairs is well above the highest remediation.maxPerHour.
	keptRepairs = 500
	// clockSlack is how far ahead another clock may be. A later time is a mistake, and holds nothing up.
	clockSlack = 5 * time.Minute
)

// History is what the watchers of a cluster have done. It is kept in the cluster, so that it outlasts each of them.
type History struct {
	// Repairs are the latest, oldest first.
	Repairs []PastRepair `json:"repairs,omitempty"`
	// Attempts has the last of each kind, so that one kind that keeps failing holds up no other.
	Attempts map[Kind]Attempt `json:"attempts,omitempty"`
}

// PastRepair is the first attempt to replace a machine.
type PastRepair struct {
	Machine string    `json:"machine"`
	At      time.Time `json:"at"`
}

// Attempt is an action that has begun.
type Attempt struct {
	Key string `json:"key"`
	// Watcher tells who has begun it.
	Watcher string `json:"watcher"`
	// Seen is when it was last known to run.
	Seen time.Time `json:"seen"`
	// Result is empty while it runs, and if its watcher was killed.
	Result Result `json:"result,omitempty"`
	// Tries counts it, and those just before it that did not help.
	Tries int `json:"tries"`
}

// Result is how an action has ended.
type Result string

// The results. An action is postponed, with nothing changed, if another update has the lock or has run meanwhile.
const (
	Succeeded   Result = "succeeded"
	Failed      Result = "failed"
	Postponed   Result = "postponed"
	Interrupted Result = "interrupted"
)

// Results lists them all.
var Results = []Result{Succeeded, Failed, Postponed, Interrupted}

// within tells whether a moment lies in the time before now.
func within(d time.Duration, moment, now time.Time) bool {
	return now.Sub(moment) < d && moment.Sub(now) < clockSlack
}

func (a Attempt) runs(now time.Time) bool { return a.Result == "" && within(claimLife, a.Seen, now) }

// changing tells whether an action that takes the stack's lock is running.
func (h History) changing(now time.Time) bool {
	return slices.ContainsFunc(Kinds, func(kind Kind) bool { return kind != Backup && h.Attempts[kind].runs(now) })
}

// inVain tells whether the attempt has failed, or has left the same action to do. A failure to scale says nothing of other requests.
func (a Attempt) inVain(next Action) bool {
	same := a.Key == next.key()
	return a.Result == Succeeded && same || a.Result == Failed && (same || next.Kind != Scale)
}

// pause is how long to wait after so many tries that have not helped.
func pause(tries int) time.Duration { return min(firstPause<<min(max(tries-1, 0), 10), longestPause) }

// allows tells whether an action may start. It waits for one that runs, and backs off after one of its kind that has not helped.
func (h History) allows(next Action, now time.Time) bool {
	last := h.Attempts[next.Kind]
	busy := last.runs(now) || next.Kind != Backup && h.changing(now)
	postponed := last.Result == Postponed && within(firstPause, last.Seen, now)
	return !busy && !postponed && !h.backsOff(next, now)
}

// backsOff is false for the first attempt on a machine.
func (h History) backsOff(next Action, now time.Time) bool {
	last := h.Attempts[next.Kind]
	untried := slices.ContainsFunc(next.Repairs, func(name string) bool { return !h.hasTried(name) })
	return !untried && last.inVain(next) && within(pause(last.Tries), last.Seen, now)
}

func (h History) hasTried(name string) bool {
	return slices.ContainsFunc(h.Repairs, func(r PastRepair) bool { return r.Machine == name })
}

func (h History) repairsInLastHour(now time.Time) (n int) {
	for _, r := range h.Repairs {
		if within(time.Hour, r.At, now) {
			n++
		}
	}
	return n
}

// relapses counts from when the machine broke, so that waiting does not earn it another repair.
func (h History) relapses(name machine.Name, broke time.Time) (n int) {
	for _, r := range h.Repairs {
		if earlier, _ := machine.ParseName(name.Cluster, r.Machine); name.Succeeds(earlier) && within(relapseTime, r.At, broke) {
			n++
		}
	}
	return n
}

// Begin returns the history with an action that starts now.
func (h History) Begin(action Action, watcher string, now time.Time) History {
	last, tries := h.Attempts[action.Kind], 1
	if last.inVain(action) && within(2*longestPause, last.Seen, now) {
		tries += last.Tries
	}
	for _, name := range action.Repairs {
		h = h.withRepair(PastRepair{Machine: name, At: now})
	}
	return h.with(action.Kind, Attempt{Key: action.key(), Watcher: watcher, Seen: now, Tries: tries})
}

// End returns the history with the result of a watcher's action that began at a time. An empty result says that it still runs.
func (h History) End(kind Kind, watcher string, began time.Time, result Result, now time.Time) History {
	if kind == Repair && result == Postponed {
		h.Repairs = slices.DeleteFunc(slices.Clone(h.Repairs), func(r PastRepair) bool { return r.At.Equal(began) })
	}
	last := h.Attempts[kind]
	if last.Watcher != watcher || last.Result != "" {
		return h
	}
	last.Result, last.Seen = result, now
	return h.with(kind, last)
}

func (h History) with(kind Kind, attempt Attempt) History {
	attempts := map[Kind]Attempt{}
	maps.Copy(attempts, h.Attempts)
	attempts[kind] = attempt
	h.Attempts = attempts
	return h
}

func (h History) withRepair(repair PastRepair) History {
	if !h.hasTried(repair.Machine) {
		h.Repairs = slices.Concat(h.Repairs[max(0, len(h.Repairs)+1-keptRepairs):], []PastRepair{repair})
	}
	return h
}

// merge adds what a watcher has noted while it could not write to the cluster.
func (h History) merge(own History, now time.Time) History {
	for _, repair := range own.Repairs {
		h = h.withRepair(repair)
	}
	for kind, attempt := range own.Attempts {
		if stored := h.Attempts[kind].Seen; !attempt.Seen.Before(stored) || stored.Sub(now) >= clockSlack {
			h = h.with(kind, attempt)
		}
	}
	return h
}
