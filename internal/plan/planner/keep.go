package planner

import (
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// A VM can be right for its slot although the stack's state does not hold it: state has moved on to a successor that
// is no longer wanted, or is an old copy. Such a VM is adopted, not replaced.

const vmIsGone = "its VM does not exist"

func hasServed(vm machine.VM) bool { return vm.Status.Phase == machine.Joined && !vm.Status.Untried }

// isUnknown tells whether a VM was made after the state was written. Each plan is in state before any of its VMs exists.
func (in Input) isUnknown(vm machine.VM) bool {
	return in.Last.Generation > 0 && vm.Name.Generation > in.Last.Generation
}

// fallback finds, among a slot's VMs whose newest cannot stay, one that still serves and can. It returns -1 for none.
func (in Input) fallback(vms []machine.VM, judge func(machine.VM) string) int {
	// Only the replacement of a Machine resource would retire the newest, and an old state still has the earlier one.
	if in.isUnknown(vms[len(vms)-1]) {
		return -1
	}
	return slices.IndexFunc(vms, func(vm machine.VM) bool { return hasServed(vm) && in.healthy(vm) && judge(vm) == "" })
}

// keep has one of a slot's VMs go on filling it. Those that came after it go at once.
func (in Input) keep(s *slot, i int) {
	vm := s.old[i]
	s.kept, s.cleared, s.old = &vm, slices.Clone(s.old[i+1:]), s.old[:i]
	var last Entry
	if entries := in.Last.Pools[s.Pool]; s.Index < len(entries) {
		last = entries[s.Index]
	}
	adopted := last.Name == vm.Name.String() && last.Adopted != ""
	switch {
	case in.isUnknown(vm):
		s.regained, s.entry.Reason = true, "the stack's state is older than this machine"
	// One that was out of the inventory when its successor was prepared could not be marked.
	case len(s.cleared) > 0, vm.Status.Superseded && !adopted, last.Reason == vmIsGone && last.Name != vm.Name.String():
		s.regained, s.entry.Reason = true, "the replacement of "+vm.Name.String()+" is taken back"
	}
	if adopted || s.regained {
		s.entry.Adopted = vm.UUID
	}
}

// checkUnknown refuses a VM that no resource would remove.
func (in Input) checkUnknown() (problems spec.Problems) {
	for _, vm := range in.VMs {
		if in.isUnknown(vm) && !vm.Name.WantedBy(in.Cluster) {
			field := "workerPools." + vm.Name.Pool
			if vm.Name.IsControlPlane() {
				field = "controlPlane"
			}
			problems.Add(field, fmt.Sprintf("has no place for %s, which was made after this copy of the stack's state", vm.Name),
				fmt.Sprintf("import a newer state; or give it at least %d replicas for one update, which takes the machine in", vm.Name.Index+1))
		}
	}
	return problems
}
