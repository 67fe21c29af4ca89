package planner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
)

// withLimit chooses the slots whose replacement is beyond Scope.Replacements. Those that cannot wait use the limit up
// first, and go ahead even if they are more.
func (in Input) withLimit() (Input, forecast.Replacements) {
	var count forecast.Replacements
	in.beyondLimit = nil
	if in.Scope.Replacements == nil {
		return in, count
	}
	beyond := map[machine.Slot]bool{}
	var optional []*slot
	for _, pool := range in.Cluster.Pools() {
		replacing := slices.DeleteFunc(in.slots(pool), func(s *slot) bool { return !in.isReplacement(s) })
		sparing := in
		sparing.beyondLimit = beyond
		for _, s := range replacing {
			beyond[s.Slot] = s.needsVM()
		}
		canWait := map[int]bool{}
		for _, s := range sparing.slots(pool) {
			canWait[s.Index] = beyond[s.Slot] && !s.needsVM()
		}
		for _, s := range replacing {
			if canWait[s.Index] {
				optional = append(optional, s)
			} else {
				delete(beyond, s.Slot)
				count.Unavoidable++
			}
		}
	}
	slices.SortStableFunc(optional, in.compareTurns)
	chosen := optional[:min(len(optional), max(0, *in.Scope.Replacements-count.Unavoidable))]
	for _, s := range chosen {
		delete(beyond, s.Slot)
	}
	in.beyondLimit, count.Total = beyond, count.Unavoidable+len(chosen)
	return in, count
}

// isReplacement is false for a slot that is new, and for one whose replacement is taken back.
func (in Input) isReplacement(s *slot) bool {
	if s.needsVM() {
		return s.entry.Reason != ""
	}
	// A roll that deletes first has left no predecessor to tell by.
	last, _ := in.Last.Entry(s.Slot)
	return len(s.old) > 0 || !isVerified(*s.kept) && last.Reason != ""
}

// compareTurns sorts replacements as a whole roll would take them, except that worker pools go one after another.
func (in Input) compareTurns(a, b *slot) int {
	unhealthy := func(s *slot) bool { return len(s.old) > 0 && !in.healthy(s.old[0]) }
	first := func(holds func(*slot) bool) int { return compareBool(holds(b), holds(a)) }
	return cmp.Or(
		// etcd takes no new member while one is dead.
		first(func(s *slot) bool { return s.IsControlPlane() && unhealthy(s) }),
		first(func(s *slot) bool { return s.IsControlPlane() }),
		first(func(s *slot) bool { return s.interrupted }),
		first(func(s *slot) bool { return in.Cluster.IsBalancer(s.Pool) }),
		strings.Compare(a.Pool, b.Pool),
		first(unhealthy),
		a.Index-b.Index,
	)
}
