package planner

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/machine"
)

func forSeeds(t *testing.T, n uint64, test func(*testing.T, *rand.Rand)) {
	for seed := range n {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(t, rand.New(rand.NewPCG(seed, 0))) })
	}
}

// rehearsal carries out one pool's entries in a random order that their edges allow.
type rehearsal struct {
	*world
	// exists holds the VMs of every pool.
	exists map[machine.Name]netip.Addr
	// most and fewest are the extremes of the pool's VMs and of its nodes that serve.
	most, fewest int
}

func (w *world) rehearse(random *rand.Rand, plan Plan, pool spec.Pool) rehearsal {
	r := rehearsal{world: w, exists: map[machine.Name]netip.Addr{}, fewest: len(w.VMs)}
	for _, vm := range w.VMs {
		r.exists[vm.Name] = vm.Mark.Address
	}
	entries := plan.Pools[pool.Name]
	made, serves := make([]bool, len(entries)), make([]bool, len(entries))
	waits := func(slots []int) bool { return slices.ContainsFunc(slots, func(i int) bool { return !serves[i] }) }
	for slices.Contains(serves, false) {
		var ready []int
		for i, e := range entries {
			if !made[i] && !waits(e.After) || made[i] && !serves[i] && !waits(e.JoinAfter) {
				ready = append(ready, i)
			}
		}
		if len(ready) == 0 {
			w.t.Fatalf("the edges form a cycle: %q", steps(entries))
		}
		i := ready[random.IntN(len(ready))]
		name := w.build(pool, entries[i]).Name
		if made[i] {
			serves[i] = true
			r.retire(func(old machine.Name) bool { return old.Slot == name.Slot && old != name })
		} else {
			made[i] = true
			r.clone(name, entries[i])
		}
		r.measure(pool, func(n machine.Name) bool { return n.Generation < plan.Generation || serves[n.Index] })
	}
	return r
}

func (r *rehearsal) retire(which func(machine.Name) bool) {
	for name := range r.exists {
		if which(name) {
			delete(r.exists, name)
		}
	}
}

func (r *rehearsal) clone(name machine.Name, entry Entry) {
	r.retire(func(old machine.Name) bool { return slices.Contains(entry.Clear, old.String()) })
	for other, address := range r.exists {
		if other != name && address == entry.Address {
			r.t.Fatalf("%s is given %s while %s has it", name, address, other)
		}
	}
	r.exists[name] = entry.Address
}

func (r *rehearsal) measure(pool spec.Pool, serves func(machine.Name) bool) {
	vms, serving := 0, 0
	for name := range r.exists {
		if name.Pool == pool.Name {
			vms++
			if serves(name) {
				serving++
			}
		}
	}
	r.most, r.fewest = max(r.most, vms), min(r.fewest, serving)
}

// disturb makes one random change, or does one random harm, of a kind that the planner must accept.
func (w *world) disturb(random *rand.Rand) {
	victim := w.VMs[random.IntN(len(w.VMs))].Name
	switch random.IntN(8) {
	case 0:
		w.edit(newTemplate)
	case 1:
		w.edit(controlPlanes(1+2*random.IntN(3)), workers(random.IntN(7)))
	case 2:
		surge := random.IntN(3)
		w.edit(biggerWorkers, limits(surge, max(1-surge, random.IntN(3))))
	case 3:
		w.edit(spectest.Pool("extra", func(p *spec.WorkerPool) { p.Replicas, p.CPUs = new(random.IntN(4)), 2+random.IntN(2) }))
	case 4:
		w.edit(func(c *spec.Cluster) { delete(c.WorkerPools, "extra") })
	case 5:
		w.edit(replace(victim.String()))
	case 6:
		if !victim.IsControlPlane() {
			w.lose(victim.String())
		}
	case 7:
		w.edit(newTemplate)
		// Only a slot that waits for no other can have been begun.
		entries := w.plan().Pools[victim.Pool]
		if i := slices.IndexFunc(entries, func(e Entry) bool { return e.New && len(e.After) == 0 }); i >= 0 && !victim.IsControlPlane() {
			w.begin(victim.Pool, i, []machine.Phase{machine.Cloned, machine.Joining, machine.Failed, machine.Joined}[random.IntN(4)])
		}
	}
}

func (w *world) checkMachines(plan Plan) {
	owners := map[netip.Addr]string{}
	for _, pool := range w.Cluster.Pools() {
		entries := plan.Pools[pool.Name]
		if len(entries) != *pool.Replicas {
			w.t.Fatalf("%s has %d slots, want %d", pool.Name, len(entries), *pool.Replicas)
		}
		for _, e := range entries {
			switch {
			case owners[e.Address] != "":
				w.t.Fatalf("%s and %s share %s", owners[e.Address], e.Name, e.Address)
			case !pool.Network.Usable().Contains(e.Address):
				w.t.Fatalf("%s has %s, which is not its pool's", e.Name, e.Address)
			case slices.Contains(plan.ControlPlaneBlock, e.Address) != pool.IsControlPlane():
				w.t.Fatalf("%s has %s, and the control plane's block is %s", e.Name, e.Address, plan.ControlPlaneBlock)
			case e.New == slices.ContainsFunc(w.VMs, named(e.Name)):
				w.t.Fatalf("%+v: New must be set just when there is no such VM", e)
			case !e.New && e.Address != w.vm(e.Name).Mark.Address:
				w.t.Fatalf("%s moves to %s", e.Name, e.Address)
			}
			owners[e.Address] = e.Name
		}
	}
}

func TestPlansHoldThroughRandomHistories(t *testing.T) {
	forSeeds(t, 100, func(t *testing.T, random *rand.Rand) {
		w := running(t, addresses(60))
		for range 8 {
			replicas, block := *w.Cluster.ControlPlane.Replicas, w.Last.ControlPlaneBlock
			for range 1 + random.IntN(2) {
				w.disturb(random)
			}
			plan := w.plan()
			w.checkMachines(plan)
			for _, pool := range w.Cluster.Pools() {
				w.rehearse(random, plan, pool)
			}
			if *w.Cluster.ControlPlane.Replicas == replicas && !slices.Equal(plan.ControlPlaneBlock, block) {
				t.Fatalf("the block went from %s to %s", block, plan.ControlPlaneBlock)
			}

			w.apply(plan)
			if again := w.plan(); !again.SameMachines(plan) || w.NeedsHealth() {
				t.Fatalf("after\n%+v the next plan is\n%+v", plan, again)
			}
		}
	})
}

func TestARollKeepsItsLimitsAndNeedsAnAddressForEachSurge(t *testing.T) {
	forSeeds(t, 200, func(t *testing.T, random *rand.Rand) {
		replicas, surge, spare := 1+random.IntN(8), random.IntN(4), random.IntN(4)
		unavailable := max(1-surge, random.IntN(3))
		w := running(t, workers(replicas), limits(surge, unavailable), addresses(4+replicas+spare))
		w.edit(newTemplate)
		if missing := min(surge, replicas) - spare; missing > 0 {
			w.expectRefusal(problem("workerPools.general", fmt.Sprintf("needs %d more free address", missing), "maxSurge: 0"))
			return
		}
		plan := w.plan()
		for _, pool := range w.Cluster.Pools() {
			r := w.rehearse(random, plan, pool)
			if r.most > *pool.Replicas+pool.MaxSurge || r.fewest < *pool.Replicas-pool.MaxUnavailable {
				t.Errorf("%s (surge %d, unavailable %d) had up to %d VMs and down to %d nodes: %q",
					pool.Name, pool.MaxSurge, pool.MaxUnavailable, r.most, r.fewest, steps(plan.Pools[pool.Name]))
			}
			if slices.ContainsFunc(plan.Pools[pool.Name], func(e Entry) bool { return !e.New }) {
				t.Errorf("%s keeps a machine of the old template", pool.Name)
			}
		}
	})
}
