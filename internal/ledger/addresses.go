package ledger

import (
	"cmp"
	"encoding/binary"
	"fmt"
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
	}
	return book
}

// byScarcity lets the pool with the fewest addresses choose first, where ranges overlap. The balancers come
// after the control plane in any case, since they list its block.
func byScarcity(pools []spec.Pool) []spec.Pool {
	size := map[string]uint64{}
	for _, pool := range pools {
		for _, r := range pool.Network.Usable().Ranges() {
			from, to := r.From().As16(), r.To().As16()
			size[pool.Name] += binary.BigEndian.Uint64(to[8:]) - binary.BigEndian.Uint64(from[8:]) + 1
		}
		if pool.Balancer {
			size[pool.Name] = max(size[pool.Name], size[spec.ControlPlanePool])
		}
	}
	slices.SortStableFunc(pools, func(a, b spec.Pool) int { return cmp.Compare(size[a.Name], size[b.Name]) })
	return pools
}

// source hands out one pool's addresses, lowest first, without ever listing them.
type source struct {
	book   *addressBook
	pool   spec.Pool
	usable *netipx.IPSet
	// rest holds the ranges that have not been searched yet.
	rest []netipx.IPRange
}

func (b *addressBook) source(pool spec.Pool) *source {
	usable := pool.Network.Usable()
	return &source{book: b, pool: pool, usable: usable, rest: usable.Ranges()}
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

// reserveBlock narrows the source to the control plane's block, which changes only with the number of
// replicas or with the pool, so that a load balancer can list it once.
func (s *source) reserveBlock(last []netip.Addr, size int) []netip.Addr {
	s.book.block = nil
	var held, free []netip.Addr
	for _, vm := range s.book.vms {
		if vm.Name.IsControlPlane() && s.usable.Contains(vm.Mark.Address) {
			held = append(held, vm.Mark.Address)
		}
	}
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
	block := slices.SortedFunc(slices.Values(slices.Concat(held, free)), netip.Addr.Compare)

	// From here on the source draws from a book of its own, in which only the block's free part is free.
	s.book, s.rest = &addressBook{taken: map[netip.Addr]bool{}}, nil
	for _, address := range free {
		s.rest = append(s.rest, netipx.IPRangeFrom(address, address))
	}
	return block
}

// trimBlock keeps the machines' addresses and one spare, so that a scale-in gives the rest back.
func trimBlock(block []netip.Addr, entries []Entry) []netip.Addr {
	spares := 0
	return slices.DeleteFunc(block, func(address netip.Addr) bool {
		if slices.ContainsFunc(entries, func(e Entry) bool { return e.Address == address }) {
			return false
		}
		spares++
		return spares > 1
	})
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

// assign gives each new machine an address.
func (s *source) assign(lanes []lane) spec.Problems {
	if s.pool.Network.DHCP {
		return nil
	}
	missing := 0
	for _, l := range lanes {
		var spare []netip.Addr
		release := func(vms []machine.VM) {
			for _, vm := range vms {
				if s.usable.Contains(vm.Mark.Address) {
					spare = append(spare, vm.Mark.Address)
				}
			}
		}
		for _, slot := range l {
			release(slot.cleared)
			switch {
			case slot.kept != nil:
			case len(spare) > 0:
				slot.entry.Address, spare = spare[len(spare)-1], spare[:len(spare)-1]
			default:
				var ok bool
				if slot.entry.Address, ok = s.next(); !ok {
					missing++
				}
			}
			release(slot.old)
		}
	}
	if missing == 0 {
		return nil
	}
	remedy := "add addresses to network.addresses"
	if !s.pool.IsControlPlane() && s.pool.MaxSurge > 0 {
		remedy += ", or roll with maxSurge: 0, which needs no spare address"
	}
	return spec.Problems{{
		Field:   s.pool.Field,
		Message: fmt.Sprintf("this update needs %d more free address(es); a machine keeps its address until its VM is gone", missing),
		Remedy:  remedy,
	}}
}
