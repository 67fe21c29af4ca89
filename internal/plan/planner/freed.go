package planner

import (
	"maps"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"github.com/slipway/slipway/internal/plan/machine"
)

// Stale ARP caches go on sending a freed address's packets to the VM that is gone, so freed addresses are used last.

// maxFreed bounds what a plan remembers. It is one roll of the largest cluster.
const maxFreed = 1000

// reuse is a new machine that has been given an address which its own rollout queue frees.
type reuse struct {
	draw *draw
	slot *slot
}

func addressesIn(pools map[string][]Entry) (addresses []netip.Addr) {
	for _, pool := range slices.Sorted(maps.Keys(pools)) {
		for _, entry := range pools[pool] {
			addresses = append(addresses, machine.StaticAddresses(entry.Address, entry.Others)...)
		}
	}
	return addresses
}

// usedSoFar lists each address that the cluster has or has had, least recently used first.
func (in Input) usedSoFar() []netip.Addr {
	all := slices.Concat(in.Last.Freed, addressesIn(in.Last.Pools))
	for _, vm := range in.VMs {
		all = append(all, vm.Mark.Addresses()...)
	}
	var used []netip.Addr
	seen := map[netip.Addr]bool{}
	for _, address := range slices.Backward(all) {
		if !seen[address] {
			seen[address] = true
			used = append(used, address)
		}
	}
	slices.Reverse(used)
	return used
}

// freedBy lists the addresses that the cluster has had, and will not have once a plan is carried out.
func (b *addressBook) freedBy(pools map[string][]Entry) []netip.Addr {
	staying := map[netip.Addr]bool{}
	for _, address := range addressesIn(pools) {
		staying[address] = true
	}
	freed := slices.DeleteFunc(slices.Clone(b.freed), func(address netip.Addr) bool { return staying[address] })
	return freed[max(0, len(freed)-maxFreed):]
}

// avoidReuse gives other addresses to the machines that would take one straight from a predecessor. It runs
// after every pool has the addresses that it needs, so it never makes a plan fail.
func (b *addressBook) avoidReuse(pools map[string][]Entry) {
	spares := map[*source]*source{}
	for _, r := range b.reuses {
		own := r.draw.of(r.slot.Index)
		if spares[own] == nil {
			spares[own] = b.newSource(own.field, b.uncontested(own))
		}
		if address, ok := spares[own].nextCertain(); ok {
			r.draw.assignTo(&r.slot.entry, address)
			entries := pools[r.slot.Pool]
			i, _ := position(entries, r.slot.Index)
			r.draw.assignTo(&entries[i], address)
		}
	}
}

// uncontested returns a source's addresses without those that it shares with a pool which could not use the ones freed in return.
func (b *addressBook) uncontested(own *source) *netipx.IPSet {
	var builder netipx.IPSetBuilder
	builder.AddSet(own.usable)
	for _, other := range b.sources {
		lacks := func(r netipx.IPRange) bool { return !other.usable.ContainsRange(r) }
		if slices.ContainsFunc(own.usable.Ranges(), lacks) {
			builder.RemoveSet(other.usable)
		}
	}
	set, _ := builder.IPSet() // The error only lists invalid values, and sets have none.
	return set
}
