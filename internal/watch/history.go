package watch

import (
	"slices"
	"time"

	"github.com/slipway/slipway/internal/plan/machine"
)

const (
	// claimLife is how long an attempt counts as running after its watcher has last said so.
	claimLife = 40 * time.Second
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
	// Change is the last action that took the stack's lock. A backup may run beside it.
	Change Attempt `json:"change,omitzero"`
	Backup Attempt `json:"backup,omitzero"`
}

// PastRepair is the first attempt to replace a machine.
type PastRepair struct {
	Machine string    `json:"machine"`
	At      time.Time `json:"at"`
}

// Attempt is an action that has begun.
type Attempt struct {
	Kind Kind   `json:"kind"`
	Key  string `json:"key"`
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

func (h *History) attempt(kind Kind) *Attempt {
	if kind == Backup {
		return &h.Backup
	}
	return &h.Change
}

// within tells whether a moment lies in the time before now.
func within(d time.Duration, moment, now time.Time) bool {
	return now.Sub(moment) < d && moment.Sub(now) < clockSlack
}

func (a Attempt) runs(now time.Time) bool { return a.Result == "" && within(claimLife, a.Seen, now) }

// inVain tells whether the attempt has failed, or has left the same action to do.
func (a Attempt) inVain(next Action) bool { return a.Result != Succeeded || a.Key == next.key() }

// pause is how long to wait after so many tries that have not helped.
func pause(tries int) time.Duration { return min(firstPause<<min(max(tries-1, 0), 10), longestPause) }

// backsOff tells whether an action must wait for an earlier one. A machine that has broken since does not.
func (h History) backsOff(next Action, now time.Time) bool {
	last := h.attempt(next.Kind)
	switch {
	case last.Result == Postponed:
		return within(firstPause, last.Seen, now)
	case slices.ContainsFunc(next.Repairs, func(name string) bool { return !h.hasTried(name) }):
		return false
	}
	return last.inVain(next) && within(pause(last.Tries), last.Seen, now)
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
	last := h.attempt(action.Kind)
	tries := 1
	if last.inVain(action) && within(2*longestPause, last.Seen, now) {
		tries += last.Tries
	}
	*last = Attempt{Kind: action.Kind, Key: action.key(), Watcher: watcher, Seen: now, Tries: tries}
	for _, name := range action.Repairs {
		if !h.hasTried(name) {
			h.Repairs = append(slices.Clip(h.Repairs), PastRepair{Machine: name, At: now})
		}
	}
	h.Repairs = h.Repairs[max(0, len(h.Repairs)-keptRepairs):]
	return h
}

// End returns the history with the result of a watcher's action that began at a time. An empty result says that it still runs.
func (h History) End(kind Kind, watcher string, began time.Time, result Result, now time.Time) History {
	if result == Postponed {
		h.Repairs = slices.DeleteFunc(slices.Clone(h.Repairs), func(r PastRepair) bool { return r.At.Equal(began) })
	}
	last := h.attempt(kind)
	if last.Watcher != watcher || last.Result != "" {
		return h
	}
	last.Result, last.Seen = result, now
	if result == Postponed {
		last.Tries--
	}
	return h
}
