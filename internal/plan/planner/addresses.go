package planner

import (
	"cmp"
	"encoding/binary"
	"math"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// addressBook tracks which addresses are taken. An address is free only once its VM is gone.
type addressBook struct {
	vms   []machine.VM
	taken map[netip.Addr]bool
	// block has the addresses that the last plan reserved for the control plane. A pool that is planned earlier must avoid them.
	block []netip.Addr
	// held has the holder of each address that somebody else uses, and doubtful those that somebody may.
	held     map[netip.Addr]string
	doubtful map[netip.Addr]bool
	// freed are the addresses that the cluster has had, least recently used first. used is the same as a set.
	freed []netip.Addr
	used  map[netip.Addr]bool

	// sources are all that the plan draws from.
	sources []*source
	// reuses are the new machines that take an address straight from one that their rollout queue retires.
	reuses []reuse
}

func newAddressBook(in Input) *addressBook {
	book := &addressBook{
		vms: in.VMs, taken: map[netip.Addr]bool{}, block: in.Last.ControlPlaneBlock,
		held: in.heldByOthers(), doubtful: in.Neighbours.PossiblyHeld, freed: in.usedSoFar(), used: map[netip.Addr]bool{},
	}
	for _, vm := range in.VMs {
		for _, address := range vm.Mark.Addresses() {
			book.taken[address] = true
		}
	}
	for address := range book.held {
		book.taken[address] = true
	}
	for _, address := range book.freed {
		book.used[address] = true
	}
	return book
}

func (b *addressBook) isFree(address netip.Addr) bool {
	return !b.taken[address] && !slices.Contains(b.block, address)
}

// byScarcity lets the pool with the fewest addresses choose first, in case ranges overlap. The load balancers
// always come after the control plane, since its addresses are their backends.
func byScarcity(pools []spec.Pool) []spec.Pool {
	size := map[string]uint64{}
	for _, pool := range pools {
		size[pool.Name] = math.MaxUint64
		for _, zonePool := range pool.ZonePools() {
			size[pool.Name] = min(size[pool.Name], sizeOf(zonePool.Network.Usable()))
		}
		if pool.Balancer {
			size[pool.Name] = max(size[pool.Name], size[spec.ControlPlanePool])
		}
	}
	slices.SortStableFunc(pools, func(a, b spec.Pool) int { return cmp.Compare(size[a.Name], size[b.Name]) })
	return pools
}

func sizeOf(set *netipx.IPSet) (size uint64) {
	for _, r := range set.Ranges() {
		from, to := r.From().As16(), r.To().As16()
		size += binary.BigEndian.Uint64(to[8:]) - binary.BigEndian.Uint64(from[8:]) + 1
	}
	return size
}

// source hands out the addresses of a set without ever listing it: first the unused ones, lowest first, then
// those that the cluster has freed, and last those that may be somebody else's.
type source struct {
	book *addressBook
	// field is where the set is stated.
	field  string
	usable *netipx.IPSet
	// rest holds the ranges that have not been searched yet, and freed what is left of the book's list.
	rest  []netipx.IPRange
	freed []netip.Addr
	// doubtful are those that the search has passed over.
	doubtful []netip.Addr
}

func (b *addressBook) newSource(field string, usable *netipx.IPSet) *source {
	return &source{book: b, field: field, usable: usable, rest: usable.Ranges(), freed: b.freed}
}

func (s *source) next() (netip.Addr, bool) {
	if address, ok := s.nextCertain(); ok {
		return address, true
	}
	for len(s.doubtful) > 0 {
		address := s.doubtful[0]
		s.doubtful = s.doubtful[1:]
		if s.book.isFree(address) {
			s.book.taken[address] = true
			return address, true
		}
	}
	return netip.Addr{}, false
}

// nextCertain is next without the addresses that may be somebody else's.
func (s *source) nextCertain() (netip.Addr, bool) {
	for len(s.rest) > 0 {
		address := s.rest[0].From()
		last := s.rest[0].To()
		s.rest[0] = netipx.IPRangeFrom(address.Next(), last)
		if address == last {
			s.rest = s.rest[1:]
		}
		if s.book.doubtful[address] {
			s.doubtful = append(s.doubtful, address)
		} else if !s.book.used[address] && s.book.isFree(address) {
			s.book.taken[address] = true
			return address, true
		}
	}
	for len(s.freed) > 0 {
		address := s.freed[0]
		s.freed = s.freed[1:]
		if s.usable.Contains(address) && !s.book.doubtful[address] && s.book.isFree(address) {
			s.book.taken[address] = true
			return address, true
		}
	}
	return netip.Addr{}, false
}
