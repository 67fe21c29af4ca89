// Package planner plans an update: which machine fills each slot, at which address, and in which order.
// It is a pure function of the spec, the last plan, and what vCenter and the cluster hold now.
package planner

import (
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// Plan is kept in state.
type Plan struct {
	// Generation is that of the machines that this plan adds.
	Generation int `json:"generation"`
	// Pools has an entry for each slot.
	Pools map[string][]Entry `json:"pools"`
	// ControlPlaneBlock holds every address that a control plane has or will get in a roll.
	ControlPlaneBlock []netip.Addr `json:"controlPlaneBlock,omitempty"`
	// Backends are those of a new balancer VM: the block, and the control planes that are leaving it.
	Backends []netip.Addr `json:"backends,omitempty"`
	// Freed are the addresses that the cluster has given up, the longest ago first. They are used last.
	Freed []netip.Addr `json:"freed,omitempty"`
	// Shapes has, by the key of a pool's part, the mark of a new machine.
	Shapes map[string]machine.Shape `json:"shapes,omitempty"`
	// Initializing says that there is no cluster yet, or none any more, so the first control plane starts it.
	Initializing bool `json:"founding,omitempty"`
	// Restored is the generation with which the last restore began. An older control plane has another etcd.
	Restored int `json:"restored,omitempty"`
	// FoundEmpty is when this plan, which follows another, found no control plane and no snapshot to restore.
	FoundEmpty time.Time `json:"foundEmpty,omitzero"`
	// WorkersWait holds new workers back until the control plane and its add-ons are done.
	WorkersWait bool `json:"workersWait,omitempty"`
	// Forecast is not kept.
	Forecast forecast.Forecast `json:"-"`
}

// Entry is the machine that fills a slot.
type Entry struct {
	Name string `json:"name"`
	// Address is zero under DHCP.
	Address netip.Addr `json:"address,omitzero"`
	// Others are its further static addresses, by the key of their spec.Staging.
	Others map[string]netip.Addr `json:"others,omitempty"`
	// New marks a machine whose VM does not exist yet.
	New bool `json:"new,omitempty"`
	// Reason says why the machine replaces another.
	Reason string `json:"reason,omitempty"`
	// After lists the slots of the pool whose nodes must serve before this VM is made.
	After []int `json:"after,omitempty"`
	// JoinAfter lists those whose nodes must serve before this one joins.
	JoinAfter []int `json:"joinAfter,omitempty"`
	// Clear names the machines to retire before this VM is made, or kept. Any other machine in the slot is retired
	// once this one serves.
	Clear []string `json:"clear,omitempty"`
	// Adopted is the BIOS UUID of a VM that stays although the stack's state has moved on to another, or has never
	// had it. The vSphere plugin could only clone it again, so it gets no resource there.
	Adopted string `json:"adopted,omitempty"`
}

// SameMachines tells whether two plans end in the same cluster. The order of steps already taken is no change.
func (p Plan) SameMachines(other Plan) bool {
	return slices.Equal(p.ControlPlaneBlock, other.ControlPlaneBlock) &&
		maps.EqualFunc(p.Pools, other.Pools, func(a, b []Entry) bool {
			return slices.EqualFunc(a, b, func(a, b Entry) bool { return a.Name == b.Name && a.Address == b.Address && a.Adopted == b.Adopted })
		})
}

// Input is what a plan is made from.
type Input struct {
	Cluster spec.Cluster
	// Last is the plan in state. It may be zero: all that matters is also marked on the VMs.
	Last Plan
	// VMs are the cluster's.
	VMs []machine.VM
	// Taken are the names of all VMs that look like the cluster's, whoever made them, and the newest in state.
	Taken []machine.Name
	// Neighbours is what others hold.
	Neighbours machine.Neighbours
	// Spellings has, by the key of a pool's part, the marks' names for the objects that the spec names in another way.
	Spellings map[string]machine.Spelling
	// Edit is what else has changed in the settings.
	Edit Edit
	// FirstBoot has, by pool, a digest of what the program adds to the first-boot data.
	FirstBoot map[string]string
	// DigestKey is for machine.ShapeOf.
	DigestKey []byte
	// Health must be set when NeedsHealth says so.
	Health *Health
	Now    time.Time

	// backends is set once the control plane is planned.
	backends []netip.Addr
}

// Health is what the cluster says of itself.
type Health struct {
	Nodes   map[string]machine.Node
	Members quorum.Members
	// Version is that of an external control plane, which has no Members.
	Version spec.Version
}

// Live tells whether a control plane holds the cluster's data.
func (in Input) Live() bool {
	return in.Cluster.IsHosted() || slices.ContainsFunc(in.VMs, func(vm machine.VM) bool { return vm.Name.IsControlPlane() && vm.HasJoined() })
}

// Nodes leaves the balancers out of VMs.
func (in Input) Nodes() []machine.VM {
	return slices.DeleteFunc(slices.Clone(in.VMs), func(vm machine.VM) bool { return in.Cluster.IsBalancer(vm.Name.Pool) })
}

// HasNodes tells whether any machine has joined the cluster.
func (in Input) HasNodes() bool { return slices.ContainsFunc(in.Nodes(), machine.VM.HasJoined) }

// NeedsHealth tells whether the plan depends on the cluster's health. An update that changes no node does
// not need the cluster to answer, so it can mend the balancers.
func (in Input) NeedsHealth() bool {
	if !in.Live() {
		return false
	}
	if in.Cluster.Remediation != nil {
		return true
	}
	slots := 0
	for _, pool := range in.Cluster.Pools() {
		if pool.Balancer {
			continue
		}
		for _, s := range in.slots(pool) {
			if !s.settled() {
				return true
			}
			slots++
		}
	}
	return slots != len(in.Nodes())
}

// Make plans the update, or says everything that stands against it.
func Make(in Input) (Plan, error) {
	problems := slices.Concat(in.checkLife(), in.checkVersions(), in.checkPoolVersions(), in.checkIssuers(), in.checkRemediation(),
		in.checkProtectedPools(), in.checkPodNetwork(), in.checkEndpoint(), in.checkUnknown())
	plan := Plan{Generation: in.nextGeneration(), Pools: map[string][]Entry{}, Shapes: map[string]machine.Shape{}, Initializing: !in.Live()}
	book := newAddressBook(in)

	var pools []work
	for _, pool := range byScarcity(in.Cluster.Pools()) {
		slots := in.slots(pool)
		for _, s := range slots {
			s.name(in.Cluster.Name, plan.Generation)
		}
		var queues []queue
		firsts := book.firsts(in.Cluster, pool)
		if pool.IsControlPlane() {
			plan.ControlPlaneBlock = firsts.reserveBlock(in.Last.ControlPlaneBlock, slots)
			queues = in.orderControlPlane(slots)
			problems = slices.Concat(problems, in.checkEtcd(slots), in.checkEtcdVersion(slots))
			plan.WorkersWait = in.HasNodes() && in.changesControlPlane(slots)
		} else {
			queues = in.orderWorkers(pool, slots)
		}
		problems = append(problems, firsts.assign(queues)...)
		for _, others := range book.others(in.Cluster, pool) {
			problems = append(problems, others.assign(queues)...)
		}

		entries := make([]Entry, len(slots))
		for i, s := range slots {
			entries[i] = s.finish()
		}
		plan.Pools[pool.Name], pools = entries, append(pools, work{pool, slots, queues})
		for _, part := range pool.ZonePools() {
			plan.Shapes[part.Key()] = in.shape(part)
		}
		if pool.IsControlPlane() {
			plan.ControlPlaneBlock = firsts.trimBlock(plan.ControlPlaneBlock, entries)
			in.backends = backends(plan.ControlPlaneBlock, in.VMs)
		} else if pool.Balancer {
			plan.Backends = in.backends
		}
	}
	book.avoidReuse(plan.Pools)
	plan.Freed = book.freedBy(plan.Pools)
	plan.Forecast = in.foresee(plan, pools)
	return plan, append(problems, in.checkSight(plan)...).Err()
}

func (in Input) shape(pool spec.Pool) machine.Shape {
	shape := machine.ShapeOf(in.Cluster, in.Spellings[pool.Key()].Respell(pool), in.DigestKey)
	if amended := in.FirstBoot[pool.Name]; amended != "" {
		shape["first-boot data"] = amended
	}
	return shape
}

func (in Input) changesControlPlane(slots []*slot) bool {
	return slices.ContainsFunc(slots, func(s *slot) bool { return !s.settled() }) ||
		slices.ContainsFunc(in.VMs, func(vm machine.VM) bool { return vm.Name.IsControlPlane() && !vm.Name.WantedBy(in.Cluster) })
}

// nextGeneration is past every name in use, so that a VM by a planned name can only be ours.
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
			if name, alike := machine.ParseName(in.Cluster.Name, text); alike {
				last = max(last, name.Generation)
			}
		}
	}
	return last + 1
}
