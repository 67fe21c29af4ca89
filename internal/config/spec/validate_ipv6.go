package spec

import (
	"fmt"
	"slices"
)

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
	if slices.Contains([]EndpointType{EndpointHAProxy, EndpointF5, EndpointAWS}, c.Endpoint.Type) {
		k.fail("endpoint.type", string(c.Endpoint.Type)+" is set up only for IPv4, and ipFamily is ipv6", "use kube-vip, keepalived or your own balancer, or make the cluster dual stack")
		k.giveUp("endpoint")
	} else if c.Endpoint.UsesLVS() {
		k.fail("endpoint.kube-vip.lvs", "is set up only for IPv4, and ipFamily is ipv6", "remove it, or make the cluster dual stack")
	}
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
