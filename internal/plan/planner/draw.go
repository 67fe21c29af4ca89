package planner

import (
	"fmt"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// draw assigns one kind of address to a pool's machines. Zone pools with the same addresses share a source.
type draw struct {
	book *addressBook
	pool spec.Pool
	// key names a spec.AddressSource, or is empty for a machine's primary address.
	key     string
	sources []*source
	// byZone has the source of each zone pool that has one.
	byZone map[string]*source
}

func (d *draw) add(zonePool spec.Pool, field string, usable *netipx.IPSet) {
	i := slices.IndexFunc(d.sources, func(s *source) bool { return s.usable.Equal(usable) })
	if i < 0 {
		i = len(d.sources)
		d.sources = append(d.sources, d.book.newSource(field, usable))
		d.book.sources = append(d.book.sources, d.sources[i])
	}
	d.byZone[zonePool.Key()] = d.sources[i]
}

func (b *addressBook) primary(cluster spec.Cluster, pool spec.Pool) *draw {
	d := &draw{book: b, pool: pool, byZone: map[string]*source{}}
	for _, zonePool := range pool.ZonePools() {
		if !zonePool.Network.DHCP {
			d.add(zonePool, cluster.FieldOf(zonePool, "network.addresses"), zonePool.Network.Usable())
		}
	}
	return d
}

func (b *addressBook) others(cluster spec.Cluster, pool spec.Pool) (draws []*draw) {
	for _, zonePool := range pool.ZonePools() {
		for _, addressSource := range cluster.AddressSources(zonePool) {
			i := slices.IndexFunc(draws, func(d *draw) bool { return d.key == addressSource.Key })
			if i < 0 {
				i = len(draws)
				draws = append(draws, &draw{book: b, pool: pool, key: addressSource.Key, byZone: map[string]*source{}})
			}
			draws[i].add(zonePool, addressSource.Field, addressSource.Usable)
		}
	}
	return draws
}

func (d *draw) of(slot int) *source { return d.byZone[d.pool.At(slot).Key()] }

// heldBy returns the address that a VM has from its slot's source. If the slot has moved to another source it
// returns none, so that address is not reused until the VM is gone.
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

func (d *draw) assignTo(entry *Entry, address netip.Addr) {
	switch {
	case d.key == "":
		entry.Address = address
	case entry.Others == nil:
		entry.Others = map[string]netip.Addr{d.key: address}
	default:
		entry.Others[d.key] = address
	}
}

// assign gives each new machine an address.
func (d *draw) assign(queues []rolloutQueue) (problems spec.Problems) {
	missing := map[*source]int{}
	for _, q := range queues {
		spare := map[*source][]netip.Addr{}
		release := func(vms []machine.VM) {
			for _, vm := range vms {
				if s, address := d.heldBy(vm); s != nil && d.book.held[address] == "" {
					spare[s] = append(spare[s], address)
				}
			}
		}
		for _, slot := range q {
			release(slot.retiredFirst)
			switch s := d.of(slot.Index); {
			case slot.kept != nil || s == nil:
			case len(spare[s]) > 0:
				last := len(spare[s]) - 1
				d.assignTo(&slot.entry, spare[s][last])
				spare[s] = spare[s][:last]
				if d.key != "" || !d.pool.IsControlPlane() {
					d.book.reuses = append(d.book.reuses, reuse{d, slot})
				}
			default:
				if address, ok := s.next(); ok {
					d.assignTo(&slot.entry, address)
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
