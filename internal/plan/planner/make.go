package planner

import (
	"net/netip"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// Make plans the update. Its error lists every problem that it has found.
func Make(in Input) (Plan, error) {
	in.shapes = map[string]machine.Shape{}
	in.Last.ControlPlaneBlock = in.lastBlock()
	in, replacements := in.withLimit()
	problems := slices.Concat(
		in.checkControlPlaneExists(),
		in.checkSettings(),
		in.checkRemediation(),
		in.checkPodNetwork(),
		in.checkEndpoint(),
	)
	plan := Plan{Generation: in.nextGeneration(), Pools: map[string][]Entry{}, Shapes: map[string]machine.Shape{}, Initializing: !in.Live()}
	book := newAddressBook(in)

	var pools []work
	var oldestHeld *machine.VM
	for _, pool := range byScarcity(in.Cluster.Pools()) {
		slots := in.slots(pool)
		for _, s := range slots {
			s.name(in.Cluster.Name, plan.Generation)
		}
		held := in.findHeld(pool, slots)
		var queues []rolloutQueue
		primary := book.primary(in.Cluster, pool)
		if pool.IsControlPlane() {
			plan.ControlPlaneBlock = primary.reserveBlock(in.Last.ControlPlaneBlock, slots)
			queues = in.orderControlPlane(slots)
			problems = slices.Concat(problems, in.checkEtcd(slots), in.checkEtcdVersion(slots))
			oldestHeld = in.oldestHeld(slots)
			plan.WorkersWait = in.HasNodes() && in.changesControlPlane(slots)
		} else {
			queues = in.orderWorkers(pool, slots)
		}
		problems = append(problems, primary.assign(queues)...)
		for _, others := range book.others(in.Cluster, pool) {
			problems = append(problems, others.assign(queues)...)
		}

		entries := make([]Entry, len(slots))
		for i, s := range slots {
			entries[i] = s.finish()
		}
		plan.Pools[pool.Name] = entries
		pools = append(pools, work{pool, slots, queues, held})
		for _, zonePool := range pool.ZonePools() {
			plan.Shapes[zonePool.Key()] = in.shapeToRecord(zonePool, slots)
		}
		if pool.IsControlPlane() {
			if moving := withHeldAddresses(plan.ControlPlaneBlock, entries); moving != nil {
				plan.ControlPlaneBlock = moving
			} else {
				plan.ControlPlaneBlock = primary.trimBlock(plan.ControlPlaneBlock, entries)
			}
			in.backends = backends(plan.ControlPlaneBlock, in.VMs)
			in.controlPlanes = addressesOf(entries)
		} else if pool.Balancer {
			plan.Backends = in.backends
		}
	}
	book.avoidReuse(plan.Pools)
	plan.Freed = book.freedBy(plan.Pools)
	plan.Surplus = in.surplus(plan)
	plan.Forecast = in.foresee(plan, pools)
	plan.Forecast.Replacements = replacements
	in.recordHeld(&plan, pools)
	if oldestHeld != nil {
		plan.OldestAPIServer = oldestHeld.Mark.Version
	}
	for _, change := range plan.Forecast.InPlace {
		plan.InPlace = append(plan.InPlace, change.Node)
	}
	return plan, slices.Concat(problems, in.checkRebuilds(plan, pools), in.checkNewWorkers(pools, oldestHeld), in.checkVMsVisible(plan)).Err()
}

func addressesOf(entries []Entry) (addresses []netip.Addr) {
	for _, entry := range entries {
		addresses = append(addresses, entry.Address)
	}
	return addresses
}

func (in Input) shape(pool spec.Pool) machine.Shape {
	if shape, known := in.shapes[pool.Key()]; known {
		return shape
	}
	shape := machine.ShapeOf(in.Cluster, in.MarkedNames[pool.Key()].ApplyTo(pool), in.DigestKey)
	if amended := in.FirstBoot[pool.Name]; amended != "" {
		shape["first-boot data"] = amended
	}
	if in.shapes != nil {
		in.shapes[pool.Key()] = shape
	}
	return shape
}

func (in Input) changesControlPlane(slots []*slot) bool {
	return slices.ContainsFunc(slots, func(s *slot) bool { return !s.settled() }) ||
		!in.KeepHealthy && slices.ContainsFunc(in.VMs, func(vm machine.VM) bool { return vm.Name.IsControlPlane() && !vm.Name.WantedBy(in.Cluster) })
}

// nextGeneration is higher than that of every name in use, so that a VM with a planned name can only be ours.
func (in Input) nextGeneration() int {
	last := in.Last.Generation
	for _, vm := range in.VMs {
		last = max(last, vm.Name.Generation)
	}
	for _, name := range in.Taken {
		last = max(last, name.Generation)
	}
	if in.Health != nil {
		// A node may have outlasted its VM, or be another stack's, in another vCenter.
		for text := range in.Health.Nodes {
			if name, parsed := machine.ParseName(in.Cluster.Name, text); parsed {
				last = max(last, name.Generation)
			}
		}
	}
	// After a lost state, replace may still name a machine of which nothing else knows.
	named := map[int]bool{}
	for _, text := range in.Cluster.Replace {
		name, _ := machine.ParseName(in.Cluster.Name, text)
		named[name.Generation] = true
	}
	next := last + 1
	for named[next] {
		next++
	}
	return next
}
