package spec

import (
	"slices"
	"strconv"

	"go4.org/netipx"
)

// IPv6Key is the AddressSource of a node's IPv6 address.
const IPv6Key = "ipv6"

// AdapterKey is the AddressSource of the address on one of ExtraNetworks, counted from 0.
func AdapterKey(extra int) string { return "adapter" + strconv.Itoa(extra+1) }

// AddressSource is where a machine gets a static address other than its first.
type AddressSource struct {
	// Key names the address in plans and on VMs.
	Key string
	// Field is the path of the list, for messages.
	Field  string
	Usable *netipx.IPSet
}

// AddressSources lists those of a part.
func (c Cluster) AddressSources(p Pool) (addressSources []AddressSource) {
	if v6 := p.Network.IPv6; len(v6.Addresses) > 0 {
		addressSources = append(addressSources, AddressSource{IPv6Key, c.FieldOf(p, "network.ipv6.addresses"), v6.Usable()})
	}
	for i, extra := range p.ExtraNetworks {
		if len(extra.Addresses) > 0 {
			addressSources = append(addressSources, AddressSource{AdapterKey(i), item(p.Field+".extraNetworks", i) + ".addresses", extra.Usable()})
		}
	}
	return addressSources
}

// byAddresses merges the static parts in use that have the same addresses. Each result has the Replicas
// that draw from them.
func (p Pool) byAddresses() (groups []Pool) {
	for _, part := range p.inUse() {
		if part.Network.DHCP {
			continue
		}
		usable, slots := part.Network.Usable(), len(part.Slots())
		if i := slices.IndexFunc(groups, func(g Pool) bool { return g.Network.Usable().Equal(usable) }); i >= 0 {
			*groups[i].Replicas += slots
		} else {
			part.Replicas = &slots
			groups = append(groups, part)
		}
	}
	return groups
}
