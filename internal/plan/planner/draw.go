package planner

import (
	"fmt"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// draw gives one kind of address to a pool's machines. Failure domains with the same addresses share a source.
type draw struct {
	book *addressBook
	pool spec.Pool
	// key is that of a spec.Staging, or empty for a machine's first address.
	key     string
	sources []*source
	// byPart has the source of each of the pool's parts that has one.
	byPart map[string]*source
}

func (d *draw) add(part spec.Pool, field string, usable *netipx.IPSet) {
	i := slices.IndexFunc(d.sources, func(s *source) bool { return s.usable.Equal(usable) })
	if i < 0 {
		i, d.sources = len(d.sources), append(d.sources, d.book.newSource(field, usable))
		d.book.sources = append(d.book.sources, d.sources[i])
	}
	d.byPart[part.Key()] = d.sources[i]
}

func (b *addressBook) firsts(cluster spec.Cluster, pool spec.Pool) *draw {
	d := &draw{book: b, pool: pool, byPart: map[string]*source{}}
	for _, part := range pool.ZonePools() {
		if !part.Network.DHCP {
			d.add(part, cluster.FieldOf(part, "network.addresses"), part.Network.Usable())
		}
	}
	return d
}

func (b *addressBook) others(cluster spec.Cluster, pool spec.Pool) (draws []*draw) {
	for _, part := range pool.ZonePools() {
		for _, addressSource := range cluster.AddressSources(part) {
			i := slices.IndexFunc(draws, func(d *draw) bool { return d.key == addressSource.Key })
			if i < 0 {
				i, draws = len(draws), append(draws, &draw{book: b, pool: pool, key: addressSource.Key, byPart: map[string]*source{}})
			}
			draws[i].add(part, addressSource.Field, addressSource.Usable)
		}
	}
	return draws
}

func (d *draw) of(slot int) *source { return d.byPart[d.pool.At(slot).Key()] }

// heldBy returns the address that a VM has from its slot's source. That of a slot which has moved to another
// source is left alone until the VM is gone.
func (d *draw) heldBy(vm machine.VM) (*source, netip.Addr) {
	address := vm.Mark.Address
	if d.key != "" {
		address = vm.Mark.Others[d.key]
	}
	if s := d.of(vm.Name.Index); s != nil && s.usable.Contains(address) {
		return s, address
	}
	return nil, netip.Addr{}
}

func (d *draw) give(entry *Entry, address netip.Addr) {
	switch {
	case d.key == "":
		entry.Address = address
	case entry.Others == nil:
		entry.Others = map[string]netip.Addr{d.key: address}
	default:
		entry.Others[d.key] = address
	}
}

// reserveBlock narrows the draw to the control plane's block: its machines' addresses, and a spare from each
// source. That changes only with the number of replicas or with the sources, so a load balancer can list it once.
// An address that somebody else has taken leaves the block with its machine.
func (d *draw) reserveBlock(last []netip.Addr, planned []*slot) (block []netip.Addr) {
	d.book.block = nil
	held, slots, surplus := map[*source][]netip.Addr{}, map[*source]int{}, map[*source]int{}
	makes := slices.ContainsFunc(planned, func(s *slot) bool { return s.kept == nil })
	for _, vm := range d.book.vms {
		stays := slices.ContainsFunc(planned, func(s *slot) bool { return s.kept != nil && s.kept.Name == vm.Name })
		if s, address := d.heldBy(vm); s != nil && vm.Name.IsControlPlane() && (stays || d.book.held[address] == "") {
			held[s] = append(held[s], address)
			// A scale-in frees its addresses too late for this update's new machines.
			if makes && vm.Name.Index >= len(planned) {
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

// assign gives each new machine an address.
func (d *draw) assign(queues []queue) (problems spec.Problems) {
	missing := map[*source]int{}
	for _, l := range queues {
		spare := map[*source][]netip.Addr{}
		release := func(vms []machine.VM) {
			for _, vm := range vms {
				if s, address := d.heldBy(vm); s != nil && d.book.held[address] == "" {
					spare[s] = append(spare[s], address)
				}
			}
		}
		for _, slot := range l {
			release(slot.cleared)
			switch s := d.of(slot.Index); {
			case slot.kept != nil || s == nil:
			case len(spare[s]) > 0:
				last := len(spare[s]) - 1
				d.give(&slot.entry, spare[s][last])
				if spare[s] = spare[s][:last]; d.key != "" || !d.pool.IsControlPlane() {
					d.book.reuses = append(d.book.reuses, reuse{d, slot})
				}
			default:
				if address, ok := s.next(); ok {
					d.give(&slot.entry, address)
				} else {
					missing[s]++
				}
			}
			release(slot.old)
		}
	}
	for _, s := range d.sources {
		if missing[s] == 0 {
			continue
		}
		remedy := "add addresses to " + s.field
		if !d.pool.IsControlPlane() && d.pool.MaxSurge > 0 {
			remedy += ", or roll with maxSurge: 0, which needs no spare address"
		}
		message := fmt.Sprintf("this update needs %d more free address(es); a machine keeps its address until its VM is gone", missing[s])
		if holders := machine.DescribeHolders(d.book.held, s.usable.Contains); holders != "" {
			message += ", and others hold " + holders
		}
		problems.Add(d.pool.Field, message, remedy)
	}
	return problems
}
