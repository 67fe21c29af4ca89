package ledger

import (
	"cmp"
	"encoding/binary"
	"math"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"github.com/slipway/slipway/internal/machine"
	"github.com/slipway/slipway/internal/spec"
)

// addressBook knows which addresses are spoken for. An address is free only once its VM is gone.
type addressBook struct {
	vms   []machine.VM
	taken map[netip.Addr]bool
	// block is the control plane's from the last plan, which a pool that chooses before it must leave alone.
	block []netip.Addr
}

func newAddressBook(vms []machine.VM) *addressBook {
	book := &addressBook{vms: vms, taken: map[netip.Addr]bool{}}
	for _, vm := range vms {
		book.taken[vm.Mark.Address] = true
		for _, address := range vm.Mark.Others {
			book.taken[address] = true
		}
	}
	return book
}

// byScarcity lets the pool with the fewest addresses choose first, where ranges overlap. The balancers come
// after the control plane in any case, since they list its block.
func byScarcity(pools []spec.Pool) []spec.Pool {
	size := map[string]uint64{}
	for _, pool := range pools {
		size[pool.Name] = math.MaxUint64
		for _, part := range pool.Parts() {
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

// source hands out a set of addresses, lowest first, without ever listing them.
type source struct {
	book *addressBook
	// field is where the set is stated.
	field  string
	usable *netipx.IPSet
	// rest holds the ranges that have not been searched yet.
	rest []netipx.IPRange
}

func (s *source) next() (netip.Addr, bool) {
	for len(s.rest) > 0 {
		address, last := s.rest[0].From(), s.rest[0].To()
		if s.rest[0] = netipx.IPRangeFrom(address.Next(), last); address == last {
			s.rest = s.rest[1:]
		}
		if !s.book.taken[address] && !slices.Contains(s.book.block, address) {
			s.book.taken[address] = true
			return address, true
		}
	}
	return netip.Addr{}, false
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
	s.book, s.rest = &addressBook{taken: map[netip.Addr]bool{}}, nil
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
