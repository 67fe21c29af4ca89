package spec

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go4.org/netipx"
)

// hasSpare tells whether the address for the pool's roll is reserved from the start.
func (p Pool) hasSpare() bool { return p.IsControlPlane() || p.Balancer }

func (p Pool) addressNeed() int {
	if p.hasSpare() {
		return *p.Replicas + 1
	}
	return *p.Replicas
}

// capacity checks that there is room for every node. Pools that cannot be counted are left out, which can
// only understate the need.
func (k *checker) capacity(c Cluster, pools []Pool) {
	nodes := 0
	var static, adapters []Pool
	for _, p := range pools {
		if !k.sound(p.Field+".replicas", p.SizeField()) {
			continue
		}
		if !p.Balancer {
			nodes += *p.Replicas
		}
		for _, group := range p.byAddresses() {
			if k.sound(c.addressList(group), p.Field+".network", p.Field+".failureDomains") && (len(p.parts) == 0 || k.sound("failureDomains")) {
				static = append(static, group)
			}
		}
		for i, extra := range p.ExtraNetworks[:min(len(p.ExtraNetworks), maxExtraNetworks)] {
			adapter := p
			if len(extra.Addresses) > 0 && k.sound(p.Field+".extraNetworks") {
				adapter.Field, adapter.Network = k.entry(p.Field+".extraNetworks", i), extra.asFirst()
				adapters = append(adapters, adapter)
			}
		}
	}
	if nodes > MaxNodes {
		k.conflict("workerPools", fmt.Sprintf("the cluster has %d nodes, and the limit is %d", nodes, MaxNodes),
			"lower "+sizeSettings(pools)+", or split the cluster")
		return
	}
	k.enoughPodRanges(k.family, "podSubnet", c.PodSubnet, nodes)
	if c.IPv6 != nil {
		k.enoughPodRanges(ipv6, "ipv6.podSubnet", c.IPv6.PodSubnet, nodes)
	}
	k.enoughAddresses(static, c.addressList)
	k.enoughAddresses(adapters, func(adapter Pool) string { return adapter.Field + ".addresses" })
}

func (k *checker) enoughPodRanges(f *family, field string, pods Prefix, nodes int) {
	if room := f.nodesIn(pods); nodes > room {
		k.conflict(field, fmt.Sprintf("%s has a /%d for %s, but the cluster has %d", pods, f.pods.narrowest, count(room, "node", "nodes"), nodes),
			"use a larger "+field+", such as a "+f.roomy+" for 256 nodes")
	}
}

func (k *checker) enoughAddresses(static []Pool, listOf func(Pool) string) {
	for _, s := range shareOut(static).shortages() {
		var needs []string
		for _, p := range s.pools {
			if p.hasSpare() {
				needs = append(needs, fmt.Sprintf("%d and a spare for %s", *p.Replicas, p.Field))
			} else if p.Autoscale != nil {
				needs = append(needs, fmt.Sprintf("%d for %s", *p.Replicas, p.SizeField()))
			} else {
				needs = append(needs, fmt.Sprintf("%d for %s", *p.Replicas, p.Field))
			}
		}
		k.conflict(listOf(s.pools[0]), fmt.Sprintf("too few addresses: %d usable, %d needed (%s)", s.usable, s.needed, strings.Join(needs, ", ")),
			"add "+count(s.needed-s.usable, "address", "addresses")+", or lower "+sizeSettings(s.pools))
	}
}

func sizeSettings(pools []Pool) string {
	if slices.ContainsFunc(pools, func(p Pool) bool { return p.Autoscale != nil }) {
		return "the replicas or autoscale.max"
	}
	return "the replicas"
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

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
