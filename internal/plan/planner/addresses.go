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

// addressBook knows which addresses are spoken for. An address is free only once its VM is gone.
type addressBook struct {
	vms   []machine.VM
	taken map[netip.Addr]bool
	// block is the control plane's from the last plan, which a pool that chooses before it must leave alone.
	block []netip.Addr
	// held has the holder of each address that somebody else uses, and doubtful those that somebody may.
	held     map[netip.Addr]string
	doubtful map[netip.Addr]bool
	// freed are those that the cluster has used, the longest ago first, and used is the same as a set.
	freed []netip.Addr
	used  map[netip.Addr]bool

	// sources are all that the plan draws from, and reuses the addresses that a queue takes as soon as it has freed them.
	sources []*source
	reuses  []reuse
}

func newAddressBook(in Input) *addressBook {
	book := &addressBook{
		vms: in.VMs, taken: map[netip.Addr]bool{}, block: in.Last.ControlPlaneBlock,
		held: in.heldByOthers(), doubtful: in.Neighbours.Doubtful, freed: in.usedSoFar(), used: map[netip.Addr]bool{},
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

// byScarcity lets the pool with the fewest addresses choose first, where ranges overlap. The balancers come
// after the control plane in any case, since they list its block.
func byScarcity(pools []spec.Pool) []spec.Pool {
	size := map[string]uint64{}
	for _, pool := range pools {
		size[pool.Name] = math.MaxUint64
		for _, part := range pool.ZonePools() {
			size[pool.Name] = min(size[pool.Name], sizeOf(part.Network.Usable()))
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

// source hands out a set of addresses without ever listing them: first the unused ones, lowest first, then those that
// the cluster has freed, and last those that may be somebody else's.
type source struct {
	book *addressBook
	// field is where the set is stated.
	field  string
	usable *netipx.IPSet
	// rest holds the ranges that have not been searched yet, and freed the same of the book's list.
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
		if s.doubtful = s.doubtful[1:]; s.take(address) {
			return address, true
		}
	}
	return netip.Addr{}, false
}

// nextCertain leaves the doubtful ones out.
func (s *source) nextCertain() (netip.Addr, bool) {
	for len(s.rest) > 0 {
		address, last := s.rest[0].From(), s.rest[0].To()
		if s.rest[0] = netipx.IPRangeFrom(address.Next(), last); address == last {
			s.rest = s.rest[1:]
		}
		if s.book.doubtful[address] {
			s.doubtful = append(s.doubtful, address)
		} else if !s.book.used[address] && s.take(address) {
			return address, true
		}
	}
	for len(s.freed) > 0 {
		address := s.freed[0]
		if s.freed = s.freed[1:]; s.usable.Contains(address) && !s.book.doubtful[address] && s.take(address) {
			return address, true
		}
	}
	return netip.Addr{}, false
}

func (s *source) take(address netip.Addr) bool {
	free := s.book.isFree(address)
	if free {
		s.book.taken[address] = true
	}
	return free
}

// reserve narrows the source to its share of the control plane's block, given the addresses that VMs hold.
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

	// From here on the source draws from a book of its own, in which only the block's free part is free.
	s.book, s.rest, s.freed, s.doubtful = &addressBook{taken: map[netip.Addr]bool{}}, nil, nil, nil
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
