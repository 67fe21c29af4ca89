package planner

import (
	"net/netip"
	"slices"

	"go4.org/netipx"

	"github.com/slipway/slipway/internal/plan/machine"
)

// reserveBlock narrows the draw to the control plane's block: its machines' addresses, and one spare from each
// source. The block changes only with the number of replicas or with the sources, so a load balancer can list it
// once. An address that somebody else has taken leaves the block together with its machine.
func (d *draw) reserveBlock(last []netip.Addr, planned []*slot) (block []netip.Addr) {
	d.book.block = nil
	held := map[*source][]netip.Addr{}
	slots := map[*source]int{}
	surplus := map[*source]int{}
	addsVMs := slices.ContainsFunc(planned, (*slot).needsVM)
	for _, vm := range d.book.vms {
		stays := slices.ContainsFunc(planned, func(s *slot) bool { return s.kept != nil && s.kept.Name == vm.Name })
		if s, address := d.heldBy(vm); s != nil && vm.Name.IsControlPlane() && (stays || d.book.held[address] == "") {
			held[s] = append(held[s], address)
			// A scale-in frees its addresses too late for this update's new machines.
			if addsVMs && vm.Name.Index >= len(planned) {
				surplus[s]++
			}
		}
	}
	for slot := range *d.pool.Replicas {
		slots[d.of(slot)]++
	}
	for _, s := range d.sources {
		if slots[s] > 0 {
			block = append(block, s.reserve(held[s], last, slots[s]+1+surplus[s])...)
		}
	}
	slices.SortFunc(block, netip.Addr.Compare)
	return block
}

// trimBlock keeps the machines' addresses and one spare from each source, so that a scale-in gives the rest back.
func (d *draw) trimBlock(block []netip.Addr, entries []Entry) []netip.Addr {
	spares := map[*source]int{}
	return slices.DeleteFunc(block, func(address netip.Addr) bool {
		if slices.ContainsFunc(entries, func(e Entry) bool { return e.Address == address }) {
			return false
		}
		s := d.sources[slices.IndexFunc(d.sources, func(s *source) bool { return s.usable.Contains(address) })]
		spares[s]++
		return spares[s] > 1
	})
}

// reserve narrows the source to size addresses for the control plane, and returns them. It prefers those that
// VMs hold, and then those of the last plan's block.
func (s *source) reserve(held, last []netip.Addr, size int) []netip.Addr {
	var free []netip.Addr
	for _, address := range last {
		if s.usable.Contains(address) && !s.book.taken[address] {
			s.book.taken[address] = true
			free = append(free, address)
		}
	}
	for len(held)+len(free) < size {
		address, ok := s.next()
		if !ok {
			break
		}
		free = append(free, address)
	}
	slices.SortFunc(free, netip.Addr.Compare)
	block := slices.Concat(held, free)

	// From here on the source has a book of its own, and hands out only the block's free addresses.
	s.book = &addressBook{taken: map[netip.Addr]bool{}}
	s.rest = nil
	s.freed = nil
	s.doubtful = nil
	for _, address := range free {
		s.rest = append(s.rest, netipx.IPRangeFrom(address, address))
	}
	return block
}

// backends lists every address at which an API server may answer before the update ends.
func backends(block []netip.Addr, vms []machine.VM) []netip.Addr {
	all := slices.Clone(block)
	for _, vm := range vms {
		if vm.Name.IsControlPlane() && vm.HasJoined() {
			all = append(all, vm.Mark.Address)
		}
	}
	slices.SortFunc(all, netip.Addr.Compare)
	return slices.Compact(all)
}
