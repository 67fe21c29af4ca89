package planner

import (
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// A VM can be right for its slot although the stack's state does not hold it. Either state has moved on to a
// successor that is no longer wanted, or it is an old copy, or was lost. Such a VM is adopted, not replaced.

const vmIsGone = "its VM does not exist"

func isVerified(vm machine.VM) bool {
	return vm.Status.Phase == machine.Joined && !vm.Status.Unverified
}

// isNewerThanState tells whether a VM was made after the state was written. Each plan is in state before any of its VMs exists.
func (in Input) isNewerThanState(vm machine.VM) bool {
	return in.Last.Generation > 0 && vm.Name.Generation > in.Last.Generation
}

// fallback is for a slot whose newest VM cannot stay. It returns the index of an older one that serves and can stay, or -1.
func (in Input) fallback(vms []machine.VM, replacementReason func(machine.VM) string) int {
	// An old copy of the state comes with old settings, which are no reason to take a replacement back.
	if len(vms) == 1 || !in.KeepHealthy && in.isNewerThanState(vms[len(vms)-1]) {
		return -1
	}
	return slices.IndexFunc(vms, func(vm machine.VM) bool { return isVerified(vm) && in.healthy(vm) && replacementReason(vm) == "" })
}

// keep lets one of a slot's VMs stay. Any newer ones are retired first.
func (in Input) keep(s *slot, i int) {
	vm := s.old[i]
	s.kept = &vm
	s.retiredFirst = slices.Clone(s.old[i+1:])
	s.old = s.old[:i]
	last, _ := in.Last.Entry(s.Slot)
	adopted := last.Name == vm.Name.String() && last.Adopted != ""
	switch {
	case in.isNewerThanState(vm):
		s.readopted = true
		s.entry.Reason = "the stack's state is older than this machine"
	// The last case is a VM that was out of the inventory when its successor was prepared, and so could not be marked as superseded.
	case len(s.retiredFirst) > 0, vm.Status.Superseded && !adopted, last.Reason == vmIsGone && last.Name != vm.Name.String():
		s.readopted = true
		s.entry.Reason = "the replacement of " + vm.Name.String() + " is taken back"
	}
	// The last plan cannot say all: it may be lost, or have asked for a successor that never came.
	unstored := in.Stored != nil && !in.Stored[vm.Name.String()] && !in.Stored[vm.UUID]
	if adopted || s.readopted || unstored {
		s.entry.Adopted = vm.UUID
	}
}

// checkNewerThanState refuses a VM that is newer than the state and has no slot, since no resource would ever delete it.
func (in Input) checkNewerThanState() (problems spec.Problems) {
	for _, vm := range in.VMs {
		if in.isNewerThanState(vm) && !vm.Name.WantedBy(in.Cluster) {
			field := "workerPools." + vm.Name.Pool
			replicas := in.slotsInUse(vm.Name.Pool)
			if vm.Name.IsControlPlane() {
				field, replicas = "controlPlane", vm.Name.Index+1
			}
			problems.Add(field, fmt.Sprintf("has no place for %s, which was made after this copy of the stack's state", vm.Name),
				fmt.Sprintf("import a newer state; or give it at least %d replicas for one update, which takes the machine in", replicas))
		}
	}
	return problems
}

// slotsInUse counts a pool's slots that have a VM or are wanted.
func (in Input) slotsInUse(pool string) int {
	used := map[int]bool{}
	if p, exists := in.Cluster.Pool(pool); exists {
		for _, slot := range p.Slots() {
			used[slot] = true
		}
	}
	for _, vm := range in.VMs {
		if vm.Name.Pool == pool {
			used[vm.Name.Index] = true
		}
	}
	return len(used)
}
