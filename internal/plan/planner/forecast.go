package planner

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
)

// work is what a plan does in one pool.
type work struct {
	pool   spec.Pool
	slots  []*slot
	queues []rolloutQueue
	held   []forecast.Held
}

// foresee follows each queue. Queues do not wait for each other, so the worst moments of all may coincide.
func (in Input) foresee(plan Plan, pools []work) forecast.Forecast {
	f := forecast.Forecast{
		Cluster: in.Cluster.Name, Endpoint: string(in.Cluster.Endpoint.Type), Initializing: plan.Initializing, Changes: []forecast.Change{},
	}
	slices.SortStableFunc(pools, func(a, b work) int {
		return cmp.Or(compareBool(b.pool.Balancer, a.pool.Balancer), compareBool(b.pool.IsControlPlane(), a.pool.IsControlPlane()),
			strings.Compare(a.pool.Name, b.pool.Name))
	})
	for _, vm := range in.Nodes() {
		count := countOf(&f, vm.Name.Pool)
		if in.serves(vm) {
			count.Now, count.Lowest = count.Now+1, count.Lowest+1
		}
	}

	// early is what the control plane adds, and late what the other pools do.
	var early, late tally
	workersStart := 0
	for _, w := range pools {
		total, count, start := &late, countOf(&f, w.pool.Name), workersStart
		if w.pool.IsControlPlane() {
			total = &early
		} else if w.pool.Balancer {
			total, count = &early, new(forecast.Serving)
		}
		count.After += len(w.slots)
		for _, l := range w.queues {
			used, dip := in.follow(w.pool, l)
			total.net, total.peak, count.Lowest = sum(total.net, used.net, 1), sum(total.peak, used.peak, 1), count.Lowest+dip
		}
		described := forecast.Pool{Name: w.pool.Name, Nodes: []string{}}
		steps := map[int]int{}
		for _, s := range w.slots {
			described.Nodes = append(described.Nodes, s.entry.Name)
			if !s.settled() {
				change := in.describe(w.pool, s)
				change.Step = start + w.step(s, steps)
				f.Changes = append(f.Changes, change)
				if w.pool.IsControlPlane() && plan.WorkersWait {
					workersStart = max(workersStart, change.Step)
				}
			}
		}
		f.Pools = append(f.Pools, described)
		if w.pool.IsControlPlane() && plan.Initializing {
			workersStart = 1
		}
	}
	for _, vm := range in.Nodes() {
		if !vm.Name.WantedBy(in.Cluster) && plan.keeps(vm.Name) {
			countOf(&f, vm.Name.Pool).After++
		}
	}
	f.PeakExtra = sum(early.peak, late.peak, 1)
	if plan.WorkersWait {
		f.PeakExtra = most(early.peak, sum(early.net, late.peak, 1))
	}
	f.ControlPlanes.Lowest, f.Workers.Lowest = min(f.ControlPlanes.Lowest, f.ControlPlanes.After), min(f.Workers.Lowest, f.Workers.After)
	slices.SortStableFunc(f.Changes, func(a, b forecast.Change) int { return cmp.Compare(a.Step, b.Step) })
	f.Changes = in.withRemovals(f.Changes, plan)
	f.InPlace = in.changesInPlace(pools)
	return f
}

func countOf(f *forecast.Forecast, pool string) *forecast.Serving {
	if pool == spec.ControlPlanePool {
		return &f.ControlPlanes
	}
	return &f.Workers
}

func (in Input) serves(vm machine.VM) bool { return vm.HasJoined() && vm.PoweredOn && in.healthy(vm) }

type tally struct{ net, peak forecast.Usage }

func sum(a, b forecast.Usage, sign int) forecast.Usage {
	return forecast.Usage{CPUs: a.CPUs + sign*b.CPUs, MemoryMiB: a.MemoryMiB + sign*b.MemoryMiB, Addresses: a.Addresses + sign*b.Addresses}
}

func most(a, b forecast.Usage) forecast.Usage {
	return forecast.Usage{CPUs: max(a.CPUs, b.CPUs), MemoryMiB: max(a.MemoryMiB, b.MemoryMiB), Addresses: max(a.Addresses, b.Addresses)}
}

// follow returns what a queue adds, and the deepest fall in serving machines along it, which is never above zero.
func (in Input) follow(pool spec.Pool, l rolloutQueue) (used tally, dip int) {
	serving := 0
	retire := func(vms []machine.VM) {
		for _, vm := range vms {
			// A clone that never got its mark counts for nothing.
			cpus, _ := strconv.Atoi(vm.Mark.Shape["cpus"])
			memory, _ := strconv.Atoi(vm.Mark.Shape["memory"])
			used.net = sum(used.net, forecast.Usage{CPUs: cpus, MemoryMiB: memory, Addresses: 1}, -1)
			if in.serves(vm) {
				serving--
			}
		}
		dip = min(dip, serving)
	}
	for _, s := range l {
		retire(s.retiredFirst)
		if s.kept == nil {
			used.net = sum(used.net, forecast.Usage{CPUs: pool.CPUs, MemoryMiB: pool.Memory.MiB(), Addresses: 1}, 1)
		}
		used.peak = most(used.peak, used.net)
		if s.kept == nil || !in.serves(*s.kept) {
			serving++
		}
		retire(s.old)
	}
	return used, dip
}

// step is one more than that of the latest change that the slot waits for.
func (w work) step(s *slot, known map[int]int) int {
	if known[s.Index] == 0 && !s.settled() {
		known[s.Index] = 1
		for _, earlier := range slices.Concat(s.entry.After, s.entry.JoinAfter) {
			known[s.Index] = max(known[s.Index], 1+w.step(slotAt(w.slots, earlier), known))
		}
	}
	return known[s.Index]
}

func (in Input) describe(pool spec.Pool, s *slot) forecast.Change {
	change := forecast.Change{Action: forecast.Add, Pool: pool.Name, Node: s.entry.Name, Reason: s.entry.Reason}
	if s.entry.Address.IsValid() {
		change.Address = s.entry.Address.String()
	}
	var newest *machine.VM
	for _, vm := range in.VMs {
		if vm.Name.Slot == s.Slot && vm.Name.String() != s.entry.Name {
			change.Action, change.Old = forecast.Replace, append(change.Old, vm.Name.String())
			if newest == nil || vm.Name.Generation > newest.Name.Generation {
				newest = &vm
			}
		}
	}
	change.OldFirst = slices.ContainsFunc(s.retiredFirst, func(vm machine.VM) bool { return vm.Name.Slot == s.Slot && in.serves(vm) })
	zonePool := pool.At(s.Index)
	switch {
	case s.readopted && len(s.old) == 0 && newest != nil:
		change.Action, change.Node, change.Address, change.OldFirst = forecast.Remove, "", "", false
	case s.readopted:
		change.Action = forecast.Resume
	case s.kept != nil:
		change.Action, change.Reason = forecast.Resume, "an earlier update stopped half way"
	case newest != nil && newest.Mark.Shape != nil:
		if fields, reason := in.explainReplacement(zonePool, *newest); fields != nil {
			change.Fields, change.Reason = fields, reason
			// Here the settings alone would not have replaced it.
			if in.keepsWorking(s.Slot) && newest.Status.Phase == machine.Joined && newest.HasServed() {
				change.Reason = s.entry.Reason + "; also, " + reason
			}
		}
	case newest != nil:
		change.Reason = "an earlier update stopped half way"
	case change.Reason == "" && !in.HasNodes() && in.Cluster.IsHosted():
		change.Reason = "the pool is new"
	case change.Reason == "" && !in.HasNodes():
		change.Reason = "the cluster is new"
	case change.Reason == "":
		field, reason := explainSize(pool)
		change.Fields, change.Reason = []string{field}, reason
	}
	return change
}

func explainSize(pool spec.Pool) (field, reason string) {
	size := strconv.Itoa(*pool.Replicas)
	if pool.Autoscale != nil {
		return pool.Field + ".autoscale", pool.Field + " is scaled to " + size
	}
	return pool.Field + ".replicas", pool.Field + ".replicas is " + size
}

// withRemovals adds the machines whose slots are gone. They go last, unless a new machine needs them out of its way.
func (in Input) withRemovals(changes []forecast.Change, plan Plan) []forecast.Change {
	last, early := 1, map[string]bool{}
	if len(changes) > 0 {
		last += changes[len(changes)-1].Step
	}
	for _, entry := range plan.Pools[spec.ControlPlanePool] {
		for _, name := range entry.Clear {
			early[name] = true
		}
	}
	for _, vm := range in.VMs {
		if vm.Name.WantedBy(in.Cluster) || plan.keeps(vm.Name) {
			continue
		}
		field := "workerPools." + vm.Name.Pool
		change := forecast.Change{Step: last, Action: forecast.Remove, Pool: vm.Name.Pool, Old: []string{vm.Name.String()}, Reason: field + " is gone"}
		if pool, exists := in.Cluster.Pool(vm.Name.Pool); exists {
			field, change.Reason = explainSize(pool)
		}
		change.Fields = []string{field}
		if early[vm.Name.String()] {
			change.Step = 1
			changes = slices.Insert(changes, 0, change)
		} else {
			changes = append(changes, change)
		}
	}
	return changes
}
