package autoscaler

import (
	"cmp"
	"maps"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// group is one of the autoscaler's node groups: a zone pool, with the slots that the marks and the last plan show.
type group struct {
	pool     spec.Pool
	min, max int
	slots    map[int]slot
}

type slot struct {
	// planned is the machine that the last plan has here, if it has the slot.
	planned string
	// vms are oldest first. A roll makes two.
	vms []machine.VM
	// held says that one of their Nodes has the hold annotation.
	held bool
}

func isAutoscaled(pool spec.Pool) bool { return pool.Autoscale != nil }

// groups returns the node groups by their IDs.
func (s Snapshot) groups() map[string]group {
	groups := map[string]group{}
	pools := map[string]spec.Pool{}
	for _, pool := range s.Cluster.Workers() {
		if !isAutoscaled(pool) {
			continue
		}
		pools[pool.Name] = pool
		for _, zonePool := range pool.ZonePools() {
			least, most := zonePool.Bounds()
			groups[zonePool.Key()] = group{pool: zonePool, min: least, max: most, slots: map[int]slot{}}
		}
	}
	edit := func(at machine.Slot, change func(*slot)) {
		if pool, found := pools[at.Pool]; found {
			slots := groups[pool.At(at.Index).Key()].slots
			edited := slots[at.Index]
			change(&edited)
			slots[at.Index] = edited
		}
	}
	for _, entries := range s.Plan.Pools {
		for _, entry := range entries {
			if name, ok := machine.ParseName(s.Cluster.Name, entry.Name); ok {
				edit(name.Slot, func(at *slot) { at.planned = entry.Name })
			}
		}
	}
	byAge := func(a, b machine.VM) int { return cmp.Compare(a.Name.Generation, b.Name.Generation) }
	for _, vm := range slices.SortedFunc(slices.Values(s.VMs), byAge) {
		edit(vm.Name.Slot, func(at *slot) {
			at.vms = append(at.vms, vm)
			at.held = at.held || s.Nodes[vm.Name.String()].Held
		})
	}
	for _, pool := range pools {
		shareExcess(pool, groups)
	}
	return groups
}

// shareExcess lowers the max of some groups by what others have above theirs, as in a pool that once had replicas. An update
// holds the pool as a whole to its max, and would not grow them that far.
func shareExcess(pool spec.Pool, groups map[string]group) {
	excess := 0
	for _, zonePool := range pool.ZonePools() {
		g := groups[zonePool.Key()]
		excess += max(0, len(g.slots)-g.max)
	}
	for _, zonePool := range slices.Backward(pool.ZonePools()) {
		g := groups[zonePool.Key()]
		taken := min(excess, max(0, g.max-len(g.slots)))
		g.max -= taken
		g.min = min(g.min, g.max)
		excess -= taken
		groups[zonePool.Key()] = g
	}
}

func (g group) indexes() []int { return slices.Sorted(maps.Keys(g.slots)) }

func (s slot) hasServed() bool { return slices.ContainsFunc(s.vms, machine.VM.HasServed) }

// vm is the one that stands for the slot. During a roll that is the old one, until its successor has served.
func (s slot) vm() (machine.VM, bool) {
	for _, vm := range slices.Backward(s.vms) {
		if vm.HasServed() {
			return vm, true
		}
	}
	if len(s.vms) == 0 {
		return machine.VM{}, false
	}
	return s.vms[len(s.vms)-1], true
}

// name is that of the slot's machine, which need not have a VM.
func (s slot) name() string {
	if vm, found := s.vm(); found {
		return vm.Name.String()
	}
	return s.planned
}

func (s slot) isBeingReplaced() bool {
	return len(s.vms) > 1 || s.planned != "" && s.planned != s.name()
}
