// Package planner plans an update: which machine fills each slot, at which address, and in which order.
// It is a pure function of the spec, the last plan, and what vCenter and the cluster hold now.
package planner

import (
	"maps"
	"net/netip"
	"reflect"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
)

// Plan says which machine fills each slot after an update. It is kept in state, so its JSON names must not change.
type Plan struct {
	// Generation is the generation of the machines that this plan adds.
	Generation int `json:"generation"`
	// Pools has an entry for each slot, in ascending order. Since slots may have gaps, look one up with Entry.
	Pools map[string][]Entry `json:"pools"`
	// Surplus names, sorted, the machines that stay although they have no slot.
	Surplus []string `json:"surplus,omitempty"`
	// Held is what the settings ask for and this plan leaves to a later one.
	Held []forecast.Held `json:"held,omitempty"`
	// OldestAPIServer is set if a control plane that is held back has an older version than the settings.
	OldestAPIServer spec.Version `json:"oldestApiServer,omitzero"`
	// ControlPlaneBlock holds every address that a control plane has or will get in a roll.
	ControlPlaneBlock []netip.Addr `json:"controlPlaneBlock,omitempty"`
	// Backends are the addresses to which a new load balancer VM forwards: the block, and the control planes that are leaving it.
	Backends []netip.Addr `json:"backends,omitempty"`
	// Freed are the addresses that the cluster has given up, oldest first. They are used last.
	Freed []netip.Addr `json:"freed,omitempty"`
	// Shapes has the shape of a new machine, by the key of its zone pool.
	Shapes map[string]machine.Shape `json:"shapes,omitempty"`
	// Initializing says that there is no cluster yet, or none any more, so the first control plane starts it.
	Initializing bool `json:"founding,omitempty"`
	// Restored is the generation with which the last restore began. An older control plane has another etcd.
	Restored int `json:"restored,omitempty"`
	// WorkersWait holds new workers back until the control plane and its add-ons are done.
	WorkersWait bool `json:"workersWait,omitempty"`
	// InPlace names the machines that change through the maintenance channel. InPlaceFailure says which then did not, and why.
	InPlace        []string `json:"inPlace,omitempty"`
	InPlaceFailure string   `json:"inPlaceFailure,omitempty"`
	// Rejoined names the workers that have registered since a restore stopped waiting for them.
	Rejoined []string `json:"rejoined,omitempty"`
	// Forecast describes the plan for people, and is not kept in state.
	Forecast forecast.Forecast `json:"-"`
}

// Entry is the machine that fills a slot.
type Entry struct {
	Name string `json:"name"`
	// Address is zero under DHCP.
	Address netip.Addr `json:"address,omitzero"`
	// Others are its further static addresses, by the key of their spec.AddressSource.
	Others map[string]netip.Addr `json:"others,omitempty"`
	// New marks a machine whose VM does not exist yet.
	New bool `json:"new,omitempty"`
	// Held marks a machine that stays although the settings would replace it. Nothing of them may be applied to it.
	Held bool `json:"held,omitempty"`
	// Reason says why the machine replaces another.
	Reason string `json:"reason,omitempty"`
	// After lists the slots of the pool whose nodes must serve before this VM is made.
	After []int `json:"after,omitempty"`
	// JoinAfter lists those whose nodes must serve before this one joins.
	JoinAfter []int `json:"joinAfter,omitempty"`
	// Clear names the machines to retire before this VM is made, or kept. Any other machine in the slot is retired
	// once this one serves.
	Clear []string `json:"clear,omitempty"`
	// Adopted is the BIOS UUID of a VM that stays although the stack's state has moved on to another, or never had
	// it. It gets no resource of the vSphere plugin, which could only clone it again.
	Adopted string `json:"adopted,omitempty"`
}

// SameMachines tells whether two plans end in the same cluster, whatever the order of their steps.
func (p Plan) SameMachines(other Plan) bool {
	same := func(a, b Entry) bool { return a.Name == b.Name && a.Address == b.Address && a.Adopted == b.Adopted }
	return slices.Equal(p.ControlPlaneBlock, other.ControlPlaneBlock) && slices.Equal(p.Surplus, other.Surplus) &&
		reflect.DeepEqual(p.Held, other.Held) &&
		maps.EqualFunc(p.Pools, other.Pools, func(a, b []Entry) bool { return slices.EqualFunc(a, b, same) })
}

// Names tells whether the plan has given a slot to a machine.
func (p Plan) Names(name machine.Name) bool {
	entry, found := p.Entry(name.Slot)
	return found && entry.Name == name.String()
}

// IsOf tells whether the plan has a machine of that cluster.
func (p Plan) IsOf(cluster string) bool {
	for pool, entries := range p.Pools {
		for _, entry := range entries {
			// The cluster prod would read prod-eu's pool general as its own pool eu-general.
			if name, ours := machine.ParseName(cluster, entry.Name); ours && name.Pool == pool {
				return true
			}
		}
	}
	return false
}

// Slot is the number of the entry's slot.
func (e Entry) Slot() int { return machine.SlotIndex(e.Name) }

// Entry returns the machine that fills a slot, if the plan has that slot.
func (p Plan) Entry(slot machine.Slot) (Entry, bool) {
	entries := p.Pools[slot.Pool]
	if i, found := position(entries, slot.Index); found {
		return entries[i], true
	}
	return Entry{}, false
}

func position(entries []Entry, slot int) (int, bool) {
	return slices.BinarySearchFunc(entries, slot, func(e Entry, slot int) int { return e.Slot() - slot })
}

// Slots lists each pool's, for spec.Cluster.WithSlots.
func (p Plan) Slots() map[string][]int {
	slots := map[string][]int{}
	for pool, entries := range p.Pools {
		slots[pool] = make([]int, len(entries))
		for i, entry := range entries {
			slots[pool][i] = entry.Slot()
		}
	}
	return slots
}

// keeps tells whether a machine is still there once the plan is carried out.
func (p Plan) keeps(name machine.Name) bool {
	_, surplus := slices.BinarySearch(p.Surplus, name.String())
	return surplus || p.Names(name)
}
