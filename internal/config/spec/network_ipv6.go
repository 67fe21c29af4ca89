package spec

import (
	"cmp"
	"fmt"

	"go4.org/netipx"
)

// DualStack gives pods and services IPv6 beside IPv4, which stays the first family. It cannot change.
type DualStack struct {
	// PodSubnet is the IPv6 range of pods: a /48 to /64, of which each node takes a /64.
	PodSubnet Prefix `json:"podSubnet,omitzero" change:"fixed"`
	// ServiceSubnet is the IPv6 range of services: a /108 to /124.
	ServiceSubnet Prefix `json:"serviceSubnet,omitzero" change:"fixed"`
}

// IPv6 is the second family of a node's first adapter.
type IPv6 struct {
	// Subnet is the adapter's: a /32 to /126. Dual stack requires it.
	Subnet Prefix `json:"subnet,omitzero" change:"rolls"`
	// Gateway is in the subnet, or link-local. Left out, the default route comes from router advertisements.
	Gateway Address `json:"gateway,omitzero" change:"rolls"`
	// Addresses is the pool of static addresses, which dual stack requires. A machine whose address leaves it is replaced.
	Addresses []Range `json:"addresses,omitempty" change:"inPlace"`
	Routes    []Route `json:"routes,omitempty"`
}

func (d DualStack) withDefaults() DualStack {
	d.PodSubnet = cmp.Or(d.PodSubnet, ipv6.podSubnet)
	d.ServiceSubnet = cmp.Or(d.ServiceSubnet, ipv6.serviceSubnet)
	return d
}

func (n IPv6) isStated() bool {
	return n.Subnet.IsValid() || n.Gateway.IsValid() || len(n.Addresses)+len(n.Routes) > 0
}

// over fills in what n leaves out from base, unless it has another subnet.
func (n IPv6) over(base IPv6) IPv6 {
	if n.Subnet.IsValid() && base.Subnet.IsValid() && n.Subnet != base.Subnet {
		return n
	}
	n.Subnet, n.Gateway = cmp.Or(n.Subnet, base.Subnet), cmp.Or(n.Gateway, base.Gateway)
	n.Addresses, n.Routes = orInherited(n.Addresses, base.Addresses), orInherited(n.Routes, base.Routes)
	return n
}

// Usable is Addresses without the routers and the subnet's first address, to which they all answer.
func (n IPv6) Usable() *netipx.IPSet {
	return without(n.Addresses, append(routersOf(n.Routes), n.Subnet.Addr(), n.Gateway)...)
}

// PodSubnets is the list that Kubernetes takes: one for each family, separated by a comma.
func (c Cluster) PodSubnets() string { return bothFamilies(c.PodSubnet, orZero(c.IPv6).PodSubnet) }

// ServiceSubnets is like PodSubnets.
func (c Cluster) ServiceSubnets() string {
	return bothFamilies(c.ServiceSubnet, orZero(c.IPv6).ServiceSubnet)
}

func bothFamilies(first, second Prefix) string {
	if !second.IsValid() {
		return first.String()
	}
	return first.String() + "," + second.String()
}

// ipFamily refuses what a cluster without IPv4 cannot have, and returns the cluster without it.
func (k *checker) ipFamily(c Cluster) Cluster {
	if c.IPFamily != "" {
		checkChoice(k, "ipFamily", c.IPFamily, ipFamilies)
	}
	if !c.IsIPv6Only() {
		return c
	}
	if c.IPv6 != nil {
		k.refuse("ipv6", onlyForDualStack, "remove it, and give the ranges as podSubnet and serviceSubnet")
		c.IPv6 = nil
	}
	k.endpointWithoutIPv4(c.Endpoint)
	return c
}

const onlyForDualStack = "is for dual stack, and ipFamily is ipv6"

func (k *checker) dualStack(c Cluster) {
	if c.IPv6 == nil {
		return
	}
	defer k.using(ipv6)()
	pods, services := c.IPv6.PodSubnet, c.IPv6.ServiceSubnet
	k.subnet("ipv6.podSubnet", pods, ipv6.pods)
	k.subnet("ipv6.serviceSubnet", services, ipv6.services)
	if pods.Overlaps(services) && k.sound("ipv6") {
		k.conflict("ipv6.serviceSubnet", fmt.Sprintf("%s overlaps ipv6.podSubnet %s", services, pods), "give pods and services separate ranges")
	}
}

// ipv6Values checks each value that a block states.
func (k *checker) ipv6Values(path string, n IPv6) {
	if k.family == ipv6 && n.isStated() {
		k.refuse(path, onlyForDualStack, "move its settings up into the network")
		return
	}
	defer k.using(ipv6)()
	if n.Subnet != (Prefix{}) {
		k.subnet(path+".subnet", n.Subnet, ipv6.nodes)
	}
	if n.Gateway.IsValid() {
		k.hostAddress(path+".gateway", n.Gateway)
	}
	k.ranges(path+".addresses", n.Addresses)
	k.routes(path, n.Routes, "use "+path+".gateway")
}

// poolIPv6 checks that a part has IPv6 exactly if the cluster has, and that it holds together.
func (k *checker) poolIPv6(c Cluster, p Pool) {
	n := p.Network.IPv6
	if p.Balancer || !k.networkSound(p, "ipv6", "subnet", "name") {
		return
	}
	switch {
	case c.IPv6 == nil && n.isStated():
		k.fail("ipv6", "is required, because "+c.FieldOf(p, "network.ipv6")+" is set",
			"add it, such as ipv6: {podSubnet: 'fd00:10:244::/48'}; a cluster that exists cannot become dual stack")
		return
	case c.IPv6 == nil:
		return
	case !n.isStated():
		k.fail(c.beside(p, "network.ipv6", "network.subnet", "network.name"), "is required, because ipv6 makes the cluster dual stack", "give the nodes' IPv6 subnet and addresses")
		return
	case !n.Subnet.IsValid():
		k.fail(c.FieldOf(p, "network.ipv6")+".subnet", "is required", "give the nodes' subnet, such as fd00:20::/64")
		return
	case len(n.Addresses) == 0:
		k.fail(c.beside(p, "network.ipv6.addresses", "network.ipv6.subnet"), "is required, because a kubelet must be told its IPv6 address",
			"give a range that SLAAC and DHCPv6 do not hand out, such as fd00:20::100-fd00:20::1ff")
	}
	k.rangesInside(c.FieldOf(p, "network.ipv6.addresses"), n.Addresses, n.Subnet)
	k.routerInside(c.FieldOf(p, "network.ipv6.gateway"), n.Gateway, n.Subnet)
	if len(n.Routes) > 0 {
		k.routersInside(c.FieldOf(p, "network.ipv6.routes"), n.Routes, n.Subnet)
	}
	for _, r := range []clusterRange{{"ipv6.podSubnet", c.IPv6.PodSubnet}, {"ipv6.serviceSubnet", c.IPv6.ServiceSubnet}} {
		if n.Subnet.Overlaps(r.subnet) && k.sound(r.field) {
			k.conflict(r.field, fmt.Sprintf("%s overlaps %s %s", r.subnet, c.FieldOf(p, "network.ipv6.subnet"), n.Subnet), r.remedy())
		}
	}
}
