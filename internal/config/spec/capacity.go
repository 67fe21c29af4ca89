package spec

import (
	"fmt"
	"strings"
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
		if !k.sound(p.Field + ".replicas") {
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
			if adapter := p; len(extra.Addresses) > 0 && k.sound(p.Field+".extraNetworks") {
				adapter.Field, adapter.Network = k.entry(p.Field+".extraNetworks", i), extra.asFirst()
				adapters = append(adapters, adapter)
			}
		}
	}
	if nodes > MaxNodes {
		k.conflict("workerPools", fmt.Sprintf("the cluster has %d nodes, and the limit is %d", nodes, MaxNodes), "lower the replicas, or split the cluster")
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
			} else {
				needs = append(needs, fmt.Sprintf("%d for %s", *p.Replicas, p.Field))
			}
		}
		k.conflict(listOf(s.pools[0]), fmt.Sprintf("too few addresses: %d usable, %d needed (%s)", s.usable, s.needed, strings.Join(needs, ", ")),
			"add "+count(s.needed-s.usable, "address", "addresses")+", or lower the replicas")
	}
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
