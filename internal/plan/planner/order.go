package planner

import (
	"cmp"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// queue is a run of slots that are worked on one after another, so each can use the addresses that those
// before it gave up.
type queue []*slot

func (l queue) then(s *slot) queue {
	if len(l) > 0 {
		s.entry.After = append(s.entry.After, l[len(l)-1].Index)
	}
	return append(l, s)
}

// orderControlPlane has each member of a live cluster serve before the next joins. Only replacements also wait to
// be cloned. A first creation has no order: the provider lets one join at a time, without waiting for it to be Ready.
func (in Input) orderControlPlane(slots []*slot) []queue {
	work := slices.DeleteFunc(slices.Clone(slots), (*slot).settled)
	if in.Live() {
		for _, s := range work {
			if s.kept == nil {
				// etcd takes no new member while one is dead.
				s.clearWhere(func(vm machine.VM) bool { return !in.healthy(vm) })
			}
		}
		slices.SortStableFunc(work, func(a, b *slot) int { return cmp.Compare(urgency(a), urgency(b)) })
		in.clearUpFront(work)
	}

	var queues []queue
	var roll queue
	// The block has one spare address, so after a failed roll a new slot may need one that is being cleared.
	clearing := slices.ContainsFunc(work, func(s *slot) bool { return len(s.cleared) > 0 })
	for i, s := range work {
		if i > 0 && in.Live() {
			s.entry.JoinAfter = []int{work[i-1].Index}
		}
		if in.Live() && (clearing || len(s.old) > 0) {
			roll = roll.then(s)
		} else {
			queues = append(queues, queue{s})
		}
	}
	return append(queues, roll)
}

// urgency puts first what takes members out of etcd, so that it never has more than one too many.
func urgency(s *slot) int {
	switch {
	case len(s.cleared) > 0:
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

// clearUpFront gives the first new control plane every removal that needs no successor. Left to the end of
// the update, a dead member would block each join.
func (in Input) clearUpFront(work []*slot) {
	i := slices.IndexFunc(work, func(s *slot) bool { return s.kept == nil })
	if i < 0 {
		return
	}
	first := work[i]
	for _, s := range work[i+1:] {
		first.cleared, s.cleared = append(first.cleared, s.cleared...), nil
	}
	for _, vm := range in.VMs {
		if vm.Name.IsControlPlane() && !vm.Name.WantedBy(in.Cluster) {
			first.cleared = append(first.cleared, vm)
		}
	}
	// The dead go first: removing a healthy member beside them could cost the quorum.
	slices.SortStableFunc(first.cleared, func(a, b machine.VM) int { return compareBool(in.healthy(a), in.healthy(b)) })

	// The last healthy member must stay until another has joined, even if its slot is no longer wanted.
	staying := slices.ContainsFunc(in.VMs, func(vm machine.VM) bool {
		return vm.Name.IsControlPlane() && in.healthy(vm) &&
			!slices.ContainsFunc(first.cleared, func(cleared machine.VM) bool { return cleared.Name == vm.Name })
	})
	if !staying && len(first.cleared) > 0 {
		first.cleared = first.cleared[:len(first.cleared)-1]
	}
}

// orderWorkers deals a pool's replacements out to maxSurge queues that create first and maxUnavailable
// queues that delete first.
func (in Input) orderWorkers(pool spec.Pool, slots []*slot) []queue {
	var queues []queue
	var rolling []*slot
	var notServing []int
	for _, s := range slots {
		switch {
		// A successor that is taken back has the spare address of a queue.
		case len(s.old) > 0, s.kept != nil && len(s.cleared) > 0:
			rolling = append(rolling, s)
		case !s.settled() || !in.healthy(*s.kept):
			queues, notServing = append(queues, queue{s}), append(notServing, s.Index)
		}
	}
	healthy := func(s *slot) bool { return len(s.old) == 0 || in.healthy(s.old[0]) }
	slices.SortStableFunc(rolling, func(a, b *slot) int {
		return cmp.Or(compareBool(b.interrupted, a.interrupted), compareBool(healthy(a), healthy(b)))
	})

	rolls := make([]queue, min(len(rolling), pool.MaxSurge+pool.MaxUnavailable))
	for i, s := range rolling {
		n := i % len(rolls)
		if n >= pool.MaxSurge && s.kept == nil {
			s.clearWhere(func(machine.VM) bool { return true })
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
