package planner

import (
	"slices"

	"github.com/slipway/slipway/internal/plan/machine"
)

// rank says how soon a slot goes in a scale-in, the lowest first.
type rank int

const (
	// leaving and dropped slots still have a VM, but the last plan gave them up. Its choice stands.
	leaving rank = iota
	dropped
	// vacant is a slot of the last plan whose VM is gone or on its way out.
	vacant
	neverJoined
	// From here on, the slots' nodes serve, and only the cluster can tell them apart.
	marked
	unhealthy
	ordinary
	// A hold, a node-local volume, or a host that vCenter has lost touch with, would stop the removal.
	blocked
)

// candidate is a slot that the last plan has, or that has a VM.
type candidate struct {
	index int
	rank  rank
	// newest names the slot's newest VM, and planned the last plan's machine. Either may be empty, and an unfinished roll has two.
	newest, planned string
}

func (c candidate) isAmong(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return name != "" && (name == c.newest || name == c.planned) })
}

func (in SlotInput) candidates(pool string, vms []machine.VM) (all []candidate) {
	bySlot := map[int][]machine.VM{}
	for _, vm := range vms {
		bySlot[vm.Name.Index] = append(bySlot[vm.Name.Index], vm)
	}
	entries, poolPlanned := in.Last.Pools[pool]
	for _, entry := range entries {
		if index := entry.Slot(); bySlot[index] == nil {
			all = append(all, candidate{index: index, rank: vacant, planned: entry.Name})
		}
	}
	for index, vms := range bySlot {
		newest := slices.MaxFunc(vms, func(a, b machine.VM) int { return a.Name.Generation - b.Name.Generation })
		entry, planned := in.Last.Entry(newest.Name.Slot)
		c := candidate{index: index, rank: in.rankOf(vms), newest: newest.Name.String(), planned: entry.Name}
		switch {
		case planned:
		// Without a plan, a superseded VM may only be waiting for its successor.
		case c.rank == vacant, poolPlanned && (newest.Status.Superseded || c.rank == neverJoined):
			c.rank = leaving
		case poolPlanned:
			c.rank = dropped
		}
		all = append(all, c)
	}
	slices.SortFunc(all, func(a, b candidate) int { return a.index - b.index })
	return all
}

// rankOf goes by the VM that would be missed most, of the two that a slot has during a roll.
func (in SlotInput) rankOf(vms []machine.VM) rank {
	highest := vacant
	for _, vm := range vms {
		node, registered := in.Nodes[vm.Name.String()]
		switch phase := vm.Status.Phase; {
		case phase == machine.Leaving || phase == machine.Left:
		case !isVerified(vm):
			highest = max(highest, neverJoined)
		case node.MarkedForRemoval:
			return marked
		// If such a host's node is dead, a refusal that names it is better than the loss of one that works.
		case node.Held, in.WithVolumes[vm.Name.String()], vm.Disconnected && node.Ready:
			highest = blocked
		case !vm.PoweredOn, in.Nodes != nil && (!registered || !node.Ready):
			highest = max(highest, unhealthy)
		default:
			highest = max(highest, ordinary)
		}
	}
	return highest
}
