package planner

import (
	"cmp"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// slot is the plan for one slot while it is being worked out.
type slot struct {
	machine.Slot
	entry Entry
	// kept is the VM that goes on filling the slot. It is nil when a new one is needed.
	kept *machine.VM
	// old are the VMs that are retired once the slot's machine serves, and cleared those that are retired before it is made.
	old, retiredFirst []machine.VM
	// interrupted says that an earlier update began work here.
	interrupted bool
	// readopted says that this update brings the kept VM back into the stack's state.
	readopted bool
}

// settled tells whether the update has nothing to do in this slot.
func (s *slot) settled() bool {
	return s.kept != nil && isVerified(*s.kept) && len(s.old) == 0 && !s.readopted
}

func (s *slot) needsVM() bool { return s.kept == nil }

func (s *slot) name(cluster string, generation int) {
	if s.kept != nil {
		s.entry.Name = s.kept.Name.String()
		s.entry.Address = s.kept.Mark.Address
		s.entry.Others = s.kept.Mark.Others
		return
	}
	s.entry.Name = machine.Name{Cluster: cluster, Slot: s.Slot, Generation: generation}.String()
	s.entry.New = true
}

// retireFirst has the matching old VMs retired before the new one is made.
func (s *slot) retireFirst(first func(machine.VM) bool) {
	var rest []machine.VM
	for _, vm := range s.old {
		if first(vm) {
			s.retiredFirst = append(s.retiredFirst, vm)
		} else {
			rest = append(rest, vm)
		}
	}
	s.old = rest
}

func (s *slot) finish() Entry {
	for _, vm := range s.retiredFirst {
		s.entry.Clear = append(s.entry.Clear, vm.Name.String())
	}
	return s.entry
}

// slotAt finds a slot that the pool has.
func slotAt(slots []*slot, index int) *slot {
	i, _ := slices.BinarySearchFunc(slots, index, func(s *slot, index int) int { return s.Index - index })
	return slots[i]
}

// slots decides, for each slot of a pool, which of its VMs stays, if any.
func (in Input) slots(pool spec.Pool) []*slot {
	var slots []*slot
	for _, index := range pool.Slots() {
		slots = append(slots, &slot{Slot: machine.Slot{Pool: pool.Name, Index: index}})
	}
	for _, vm := range in.VMs {
		if vm.Name.Pool == pool.Name && pool.Has(vm.Name.Index) {
			s := slotAt(slots, vm.Name.Index)
			s.old = append(s.old, vm)
		}
	}
	var reasons []func(machine.VM) string
	for _, zonePool := range pool.ZonePools() {
		reasons = append(reasons, in.reasonToReplace(zonePool))
	}
	for _, s := range slots {
		if len(s.old) == 0 {
			if _, planned := in.Last.Entry(s.Slot); planned {
				s.entry.Reason = vmIsGone
			}
			continue
		}
		slices.SortFunc(s.old, func(a, b machine.VM) int { return cmp.Compare(a.Name.Generation, b.Name.Generation) })
		newest := s.old[len(s.old)-1]
		s.interrupted = len(s.old) > 1 || newest.Status.Superseded || newest.Status.Phase != machine.Joined
		replacementReason := reasons[s.Index%len(reasons)]
		s.entry.Reason = replacementReason(newest)
		// Where the update keeps what works, a successor that has not served yet gives way to a machine that does.
		unproven := in.keepsWorking(s.Slot) && !isVerified(newest)
		switch i := in.fallback(s.old, replacementReason); {
		case i >= 0 && (s.entry.Reason != "" || unproven):
			in.keep(s, i)
		case s.entry.Reason == "":
			in.keep(s, len(s.old)-1)
		default:
			in.keepOneServing(s)
		}
	}
	return slots
}

// keepOneServing keeps one joined VM serving until the new one does, and has the others retired first. So a slot never has three VMs.
func (in Input) keepOneServing(s *slot) {
	s.retireFirst(func(vm machine.VM) bool { return vm.Status.Phase != machine.Joined })
	if len(s.old) > 1 {
		spared := s.old[max(0, slices.IndexFunc(s.old, in.healthy))].Name
		s.retireFirst(func(vm machine.VM) bool { return vm.Name != spared })
	}
}
