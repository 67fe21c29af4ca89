package lifecycle_test

import (
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/planner"
)

// What must hold for the slots that an update chooses.

var (
	gapPlanned       = newEvent("a pool had a gap")
	markedWent       = newEvent("a scale-in took a marked node before a higher one")
	unhealthyWent    = newEvent("a scale-in took an unhealthy node before a higher one")
	domainsEvened    = newEvent("a scale-in chose by failure domain")
	autoscaledKept   = newEvent("an update kept an autoscaled pool above its min")
	autoscaledBounds = newEvent("an update brought an autoscaled pool within new bounds")
)

// condition is how a slot looks to one who picks the nodes that go. Of two that are known, the lower goes first.
type condition int

const (
	unclear condition = iota
	markedToGo
	unhealthy
	sound
)

// resizing is one pool's part in an update.
type resizing struct {
	pool                 spec.Pool
	before, after        []int
	removed, added, kept []int
	conditions           map[int]condition
	// present counts the slots that the last plan has, or that have a VM.
	present int
	// planned says that the last plan has the pool and knows every VM's generation, and tidy also that it has every VM's slot.
	planned, tidy bool
}

func without(all, some []int) []int {
	return slices.DeleteFunc(slices.Clone(all), func(slot int) bool { return slices.Contains(some, slot) })
}

// judgeSlots looks at the world just after the choice. Its result checks that, and is for when the plan has been accepted.
func (e *engine) judgeSlots(last planner.Plan) (judge func()) {
	var all []resizing
	current := !slices.ContainsFunc(e.vms, func(vm *simVM) bool { return vm.Mark.ClusterID != "" && vm.Name.Generation > last.Generation })
	for _, pool := range e.cluster.Workers() {
		before, planned := last.Slots()[pool.Name]
		r := resizing{pool: pool, before: before, after: e.slots[pool.Name], planned: planned && current, conditions: map[int]condition{}}
		r.removed, r.added = without(r.before, r.after), without(r.after, r.before)
		r.kept = without(r.before, r.removed)
		for _, slot := range before {
			r.conditions[slot] = unclear
		}
		seen := map[int]bool{}
		for _, vm := range e.vms {
			slot := vm.Name.Index
			if vm.Name.Pool == pool.Name && vm.Mark.ClusterID != "" {
				r.conditions[slot] = e.conditionOf(vm, seen[slot])
				seen[slot] = true
			}
		}
		r.present = len(r.conditions)
		r.tidy = r.planned && r.present == len(before)
		all = append(all, r)
	}
	return func() {
		for _, r := range all {
			e.checkResizing(r, last)
		}
	}
}

func (e *engine) conditionOf(vm *simVM, sharesSlot bool) condition {
	switch node := e.nodes[vm.name]; {
	// A restore begins with no API to ask, and a recovery, which removes no machine, asks none.
	case sharesSlot || !vm.serves() || node == nil || e.cluster.Restore != nil || e.recovery != nil:
		return unclear
	case node.MarkedForRemoval:
		return markedToGo
	case node.Held || e.volumes[vm.name] != "":
		return unclear
	case !e.ready(vm.name):
		return unhealthy
	}
	return sound
}

func (e *engine) checkResizing(r resizing, last planner.Plan) {
	name := r.pool.Name
	if planned := e.plan.Slots()[name]; !slices.Equal(planned, r.after) {
		e.violate("the plan gives %s the slots %v, and the program %v", name, planned, r.after)
	}
	e.happened(gapPlanned, len(r.after) > 0 && slices.Max(r.after) >= len(r.after))
	scale, scaled := e.asked.Scale[name]
	least, most := r.pool.Bounds()
	switch {
	case !scaled && (e.asked.LastApplied != nil || !e.scope().Covers(name)):
		if r.planned && len(r.removed)+len(r.added) > 0 {
			e.violate("%s goes from the slots %v to %v, in an update that is not for it", name, r.before, r.after)
		}
	case len(scale.Remove) > 0:
		e.checkNamedRemoval(r, last, scale.Remove)
		if r.pool.Autoscale != nil && (len(r.after) < least || len(r.after) > max(most, r.present)) {
			e.violate("%s gets the slots %v, and its bounds are %d and %d", name, r.after, least, most)
		}
	case len(r.after) < least || len(r.after) > most:
		e.violate("%s gets the slots %v, and its bounds are %d and %d", name, r.after, least, most)
	case !scaled && r.tidy:
		if want := max(least, min(len(r.before), most)); len(r.after) != want || len(r.removed) > 0 && len(r.added) > 0 {
			e.violate("%s goes from the slots %v to %v, and should have %d", name, r.before, r.after, want)
		}
		e.happened(autoscaledKept, r.pool.Autoscale != nil && len(r.after) > least && len(r.removed) == 0)
		e.happened(autoscaledBounds, r.pool.Autoscale != nil && len(r.after) != len(r.before))
		e.checkOrderOfRemoval(r)
		e.checkEven(r)
	}
}

func (e *engine) checkNamedRemoval(r resizing, last planner.Plan, names []string) {
	for _, entry := range last.Pools[r.pool.Name] {
		named, goes := slices.Contains(names, entry.Name), slices.Contains(r.removed, entry.Slot())
		// The name may be that of a predecessor, or of a successor.
		if r.planned && r.conditions[entry.Slot()] != unclear && e.vm(entry.Name) != nil && named != goes {
			e.violate("%v are to go, and %s goes from the slots %v to %v", names, r.pool.Name, r.before, r.after)
		}
	}
}

func (e *engine) checkOrderOfRemoval(r resizing) {
	for _, gone := range r.removed {
		for _, kept := range r.kept {
			goes, stays := r.conditions[gone], r.conditions[kept]
			if stays != unclear && stays < goes {
				e.violate("%s loses the slot %d, although %d is marked or unhealthy", r.pool.Name, gone, kept)
			}
			e.happened(markedWent, goes == markedToGo && stays == sound && kept > gone)
			e.happened(unhealthyWent, goes == unhealthy && stays == sound && kept > gone)
		}
	}
}

// checkEven wants no slot added to a failure domain that has more than another, and none taken from one that has fewer.
func (e *engine) checkEven(r resizing) {
	sizes := make([]int, len(r.pool.ZonePools()))
	for _, slot := range r.after {
		sizes[slot%len(sizes)]++
	}
	for _, slot := range r.added {
		if sizes[slot%len(sizes)] > slices.Min(sizes)+1 {
			e.violate("%s grows from the slots %v to %v, in %d failure domains", r.pool.Name, r.before, r.after, len(sizes))
		}
	}
	if slices.ContainsFunc(r.before, func(slot int) bool { return r.conditions[slot] != sound }) {
		return
	}
	for _, slot := range r.removed {
		if sizes[slot%len(sizes)] < slices.Max(sizes)-1 {
			e.violate("%s shrinks from the slots %v to %v, in %d failure domains", r.pool.Name, r.before, r.after, len(sizes))
		}
		e.happened(domainsEvened, len(r.kept) > 0 && slot < slices.Max(r.kept))
	}
}
