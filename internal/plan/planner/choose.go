package planner

import (
	"cmp"
	"maps"
	"slices"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// SlotInput is what the slots of the worker pools are chosen from.
type SlotInput struct {
	Cluster spec.Cluster `json:"cluster"`
	Last    Plan         `json:"last"`
	VMs     []machine.VM `json:"-"`
	// Nodes, and WithVolumes, which has those whose node-local volumes would block a removal, must be set when NeedsNodes says so.
	Nodes       map[string]machine.Node `json:"-"`
	WithVolumes map[string]bool         `json:"-"`

	// These come from an override. With KeepHealthy, or outside Pools, a pool changes size only if Scale names it.
	Scale       map[string]override.Scale `json:"scale,omitempty"`
	Pools       []string                  `json:"pools,omitempty"`
	KeepHealthy bool                      `json:"keepHealthy,omitempty"`
	// Takeover sizes every pool by the settings, since the last plan may be lost.
	Takeover bool `json:"takeover,omitempty"`
}

// ChooseSlots returns the slots of each worker pool, for spec.Cluster.WithSlots.
func ChooseSlots(in SlotInput) map[string][]int {
	slots := map[string][]int{}
	for name, set := range in.resize() {
		slots[name] = set.indexes()
	}
	return slots
}

// NeedsNodes tells whether a scale-in has a choice among nodes that serve. Nothing else needs the API to answer.
func (in SlotInput) NeedsNodes() bool {
	// A recovery removes no machine.
	return !in.Takeover && slices.ContainsFunc(slices.Collect(maps.Values(in.resize())), func(s *slotSet) bool { return s.choseAmongNodes })
}

// AsPlanned takes each machine that the last plan keeps to serve. It is for when vCenter need not or cannot be asked.
func (in SlotInput) AsPlanned() SlotInput {
	kept := slices.Clone(in.Last.Surplus)
	for _, entries := range in.Last.Pools {
		for _, entry := range entries {
			kept = append(kept, entry.Name)
		}
	}
	in.VMs = nil
	for _, text := range kept {
		name, _ := machine.ParseName(in.Cluster.Name, text)
		in.VMs = append(in.VMs, machine.VM{Name: name, PoweredOn: true, Status: machine.Status{Phase: machine.Joined}})
	}
	return in
}

// NeedsVMs tells whether vCenter must be asked. Otherwise each pool keeps the slots of the last plan.
func (in SlotInput) NeedsVMs() bool {
	return in.Takeover || len(in.Scale) > 0 || slices.ContainsFunc(in.Cluster.WithSlots(nil).Workers(), func(pool spec.Pool) bool {
		entries, planned := in.Last.Pools[pool.Name]
		return !planned || !in.keepsSize(pool.Name) && (pool.Autoscale != nil || len(entries) != *pool.Replicas)
	})
}

func (in SlotInput) keepsSize(pool string) bool {
	_, scaled := in.Scale[pool]
	return !scaled && !in.Takeover && (in.KeepHealthy || !Scope{Pools: in.Pools}.Covers(pool))
}

func (in SlotInput) resize() map[string]*slotSet {
	// A plan that is older than a VM says nothing of which slots are meant to stay.
	if slices.ContainsFunc(in.VMs, func(vm machine.VM) bool { return vm.Name.Generation > in.Last.Generation }) {
		in.Last = Plan{}
	}
	vms := map[string][]machine.VM{}
	for _, vm := range in.VMs {
		vms[vm.Name.Pool] = append(vms[vm.Name.Pool], vm)
	}
	sets := map[string]*slotSet{}
	for _, pool := range in.Cluster.WithSlots(nil).Workers() {
		set, scale := newSlotSet(pool, in.candidates(pool.Name, vms[pool.Name])), in.Scale[pool.Name]
		switch {
		case in.keepsSize(pool.Name):
			set.drop(func(c candidate) bool { return c.rank <= dropped })
		case pool.Autoscale != nil:
			set.autoscale(scale)
		default:
			replicas := *cmp.Or(scale.Replicas, pool.Replicas)
			set.remove(scale.Remove)
			set.shrink(wholePool, replicas)
			set.grow(wholePool, min(replicas, spec.MaxNodes))
		}
		sets[pool.Name] = set
	}
	return sets
}

// autoscale holds a failure domain to its share of the bounds only when it is given a target. So a pool that is uneven, as
// one that had replicas may be, loses no machine while it is within its bounds as a whole.
func (s *slotSet) autoscale(scale override.Scale) {
	least, most := s.pool.Bounds()
	// A named machine holds its address until the update ends, so its place under max is not free yet.
	room := most - s.remove(scale.Remove)
	targets := map[int]int{}
	for zone, zonePool := range s.pool.ZonePools() {
		size := s.count(zone, func(c candidate) bool { return c.rank > leaving })
		if target, given := scale.Targets[zonePool.Domain.Name]; given {
			zoneLeast, zoneMost := zonePool.Bounds()
			size = max(zoneLeast, min(target, max(zoneMost, size)))
		}
		targets[zone] = size
		s.shrink(zone, size)
	}
	s.shrink(wholePool, most)
	for zone := range s.zones {
		s.grow(zone, min(targets[zone], s.size(zone)+room-s.size(wholePool)))
	}
	s.grow(wholePool, least)
}
