package planner

import (
	"cmp"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// rolloutQueue is a list of slots that are worked on one after another, so that each can use the addresses that earlier ones have freed.
type rolloutQueue []*slot

// then appends a slot, and has it wait for the one before.
func (q rolloutQueue) then(s *slot) rolloutQueue {
	if len(q) > 0 {
		s.entry.After = append(s.entry.After, q[len(q)-1].Index)
	}
	return append(q, s)
}

// orderControlPlane has each member of a live cluster serve before the next joins. Replacements also wait their turn to be
// cloned. A new cluster needs no order here, since the provider lets one control plane join at a time.
func (in Input) orderControlPlane(slots []*slot) []rolloutQueue {
	work := slices.DeleteFunc(slices.Clone(slots), (*slot).settled)
	if in.Live() {
		for _, s := range work {
			if s.kept == nil {
				// etcd takes no new member while one is dead.
				s.retireFirst(func(vm machine.VM) bool { return !in.healthy(vm) })
			}
		}
		slices.SortStableFunc(work, func(a, b *slot) int { return cmp.Compare(urgency(a), urgency(b)) })
		in.retireUpFront(work)
	}

	var queues []rolloutQueue
	var roll rolloutQueue
	// The block has one spare address, so after a failed roll a new slot may need one that is being cleared.
	clearing := slices.ContainsFunc(work, func(s *slot) bool { return len(s.retiredFirst) > 0 })
	for i, s := range work {
		if i > 0 && in.Live() {
			s.entry.JoinAfter = []int{work[i-1].Index}
		}
		if in.Live() && (clearing || len(s.old) > 0) {
			roll = roll.then(s)
		} else {
			queues = append(queues, rolloutQueue{s})
		}
	}
	return append(queues, roll)
}

// urgency sorts first the slots that take members out of etcd, so that it never has more than one member too many.
func urgency(s *slot) int {
	switch {
	case len(s.retiredFirst) > 0:
		return 0
	case s.kept != nil:
		return 1
	case len(s.old) == 0:
		return 2
	case s.interrupted:
		return 3
	}
	return 4
}

// retireUpFront has every control plane that needs no successor retired before the first new one is made. If a
// dead member were left to the end of the update, it would block every join.
func (in Input) retireUpFront(work []*slot) {
	i := slices.IndexFunc(work, func(s *slot) bool { return s.kept == nil })
	if i < 0 {
		return
	}
	first := work[i]
	for _, s := range work[i+1:] {
		first.retiredFirst = append(first.retiredFirst, s.retiredFirst...)
		s.retiredFirst = nil
	}
	for _, vm := range in.VMs {
		if vm.Name.IsControlPlane() && !vm.Name.WantedBy(in.Cluster) && (!in.KeepHealthy || !in.healthy(vm)) {
			first.retiredFirst = append(first.retiredFirst, vm)
		}
	}
	// Unhealthy members go first, since removing a healthy one while they remain could cost the quorum.
	slices.SortStableFunc(first.retiredFirst, func(a, b machine.VM) int { return compareBool(in.healthy(a), in.healthy(b)) })

	// The last healthy member must stay until another has joined, even if its slot is no longer wanted.
	staying := slices.ContainsFunc(in.VMs, func(vm machine.VM) bool {
		return vm.Name.IsControlPlane() && in.healthy(vm) &&
			!slices.ContainsFunc(first.retiredFirst, func(retiredFirst machine.VM) bool { return retiredFirst.Name == vm.Name })
	})
	if !staying && len(first.retiredFirst) > 0 {
		first.retiredFirst = first.retiredFirst[:len(first.retiredFirst)-1]
	}
}

// orderWorkers deals a pool's replacements out to maxSurge rollout queues that create first, and maxUnavailable that delete first.
func (in Input) orderWorkers(pool spec.Pool, slots []*slot) []rolloutQueue {
	var queues []rolloutQueue
	var rolling []*slot
	var notServing []int
	for _, s := range slots {
		switch {
		// A successor whose change was reverted holds a queue's spare address, so its slot takes part in the roll.
		case len(s.old) > 0, s.kept != nil && len(s.retiredFirst) > 0:
			rolling = append(rolling, s)
		case !s.settled() || !in.healthy(*s.kept):
			queues = append(queues, rolloutQueue{s})
			notServing = append(notServing, s.Index)
		}
	}
	healthy := func(s *slot) bool { return len(s.old) == 0 || in.healthy(s.old[0]) }
	slices.SortStableFunc(rolling, func(a, b *slot) int {
		return cmp.Or(compareBool(b.interrupted, a.interrupted), compareBool(healthy(a), healthy(b)))
	})

	rolls := make([]rolloutQueue, min(len(rolling), pool.MaxSurge+pool.MaxUnavailable))
	for i, s := range rolling {
		n := i % len(rolls)
		if n >= pool.MaxSurge && s.kept == nil {
			s.retireFirst(func(machine.VM) bool { return true })
		}
		if n >= pool.MaxSurge && i == n {
			// Otherwise each rerun with a broken template would take one more node away.
			s.entry.After = slices.Clone(notServing)
		}
		rolls[n] = rolls[n].then(s)
	}
	return append(queues, rolls...)
}

// compareBool sorts false first.
func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
