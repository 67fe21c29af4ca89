package spec

import "fmt"

// dualStack applies kubeadm's bounds: at most 16 bits to number the nodes, and 20 for services.
func (k *checker) dualStack(c Cluster) {
	if c.IPv6 == nil {
		return
	}
	pods, services := c.IPv6.PodSubnet, c.IPv6.ServiceSubnet
	k.subnetOf(ipv6, "ipv6.podSubnet", pods, nodePodBits6-16, nodePodBits6)
	k.subnetOf(ipv6, "ipv6.serviceSubnet", services, 108, 124)
	if pods.Overlaps(services) && k.sound("ipv6") {
		k.conflict("ipv6.serviceSubnet", fmt.Sprintf("%s overlaps ipv6.podSubnet %s", services, pods), "give pods and services separate ranges")
	}
}

// ipv6Values checks each value that a block states.
func (k *checker) ipv6Values(path string, n IPv6) {
	if n.Subnet != (Prefix{}) {
		k.subnetOf(ipv6, path+".subnet", n.Subnet, 32, 126)
	}
	if n.Gateway.IsValid() {
		k.addressOf(ipv6, path+".gateway", n.Gateway)
	}
	k.rangesOf(ipv6, path+".addresses", n.Addresses)
	k.routes(path, n.Routes, ipv6, "use "+path+".gateway")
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
