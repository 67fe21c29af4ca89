package spec

import (
	"fmt"
	"net/netip"

	"go4.org/netipx"
)

// networkValues checks each value that a network block states.
func (k *checker) networkValues(path string, n Network) {
	if n.Subnet != (Prefix{}) {
		k.subnet(path+".subnet", n.Subnet, 8, 30)
	}
	if n.Gateway.IsValid() {
		k.hostAddress(path+".gateway", n.Gateway)
	}
	for i, server := range n.DNS {
		k.hostAddress(k.entry(path+".dns", i), server)
	}
	for i, r := range n.Addresses {
		if !r.IsValid() {
			k.fail(k.entry(path+".addresses", i), "is not a range", "write its first and last address, such as 10.20.0.20-10.20.0.49")
		} else if !r.From().Is4() {
			k.failWith(k.entry(path+".addresses", i), errIPv6(r.String()))
		}
	}
	k.guestNetwork(path, n)
	if n.DHCP && len(n.Addresses) > 0 {
		k.fail(path+".dhcp", "is true, but "+path+".addresses is set too", "remove one of them")
	}
}

func (k *checker) hostAddress(field string, addr Address) {
	switch {
	case addr.Is6():
		k.failWith(field, errIPv6(addr.String()))
	case !addr.IsGlobalUnicast() && !addr.IsLinkLocalUnicast():
		k.fail(field, addr.String()+" is not an address that a node can reach", "use a unicast address other than loopback")
	}
}

// reserved are the ranges that Linux does not route as ordinary addresses.
var reserved = []Prefix{netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("224.0.0.0/4")}

func (k *checker) subnet(field string, subnet Prefix, widest, narrowest int) {
	if err := checkPrefix(subnet); err != nil {
		k.failWith(field, err)
		return
	}
	remedy := fmt.Sprintf("use a prefix length from /%d to /%d", widest, narrowest)
	if subnet.Bits() < widest {
		k.fail(field, subnet.String()+" is too large", remedy)
	} else if subnet.Bits() > narrowest {
		k.fail(field, subnet.String()+" is too small", remedy)
	}
	for _, r := range reserved {
		if r.Overlaps(subnet) {
			k.fail(field, fmt.Sprintf("%s is in the reserved range %s", subnet, r), "use a private range, such as one in 10.0.0.0/8")
		}
	}
}

// clusterRanges applies kubeadm's bounds.
func (k *checker) clusterRanges(c Cluster) {
	k.subnet("podSubnet", c.PodSubnet, 8, nodePodBits)
	k.subnet("serviceSubnet", c.ServiceSubnet, 12, 28)
}

// networkSound reports whether the settings are usable wherever the pool may get them from.
func (k *checker) networkSound(p Pool, settings ...string) bool {
	for _, setting := range settings {
		if !k.sound("network."+setting, p.Field+".network."+setting) {
			return false
		}
	}
	return true
}

// poolNetwork checks that a pool's network holds together once inheritance is resolved.
func (k *checker) poolNetwork(c Cluster, p Pool) {
	n, own, path := p.Network, c.own(p).Network, p.Field+".network"
	if !k.networkSound(p, "addresses", "dhcp") && (n.DHCP || len(own.Addresses) == 0 && !k.sound(path)) {
		return // It is not known whose addresses the pool has, if any.
	}
	if n.DHCP {
		if c.Endpoint.Type == EndpointHAProxy && (p.IsControlPlane() || p.Balancer) {
			k.needsStatic(p, own)
		} else if p.IsControlPlane() && !n.LeasesReserved && k.networkSound(p, "leasesReserved") {
			k.fail(p.source("network.leasesReserved", own.DHCP), "the control plane uses DHCP, and etcd breaks when a lease changes",
				"give it static network.addresses, or reserve the leases and set this to true")
		}
		return
	}
	if !k.networkSound(p, "subnet") {
		return
	}
	if own.isElsewhere(c.Network) && !own.Subnet.IsValid() {
		k.fail(path+".subnet", fmt.Sprintf("is required, because the pool is on %s and would inherit the addressing of %s", quote(own.Name), quote(c.Network.Name)),
			"give the pool its own subnet, gateway and addresses, or dhcp: true; repeat the cluster's subnet if both networks carry it")
		return
	}
	static := len(own.Addresses) > 0
	if !n.Gateway.IsValid() && k.networkSound(p, "gateway") {
		k.fail(p.source("network.gateway", static), "is required with static addresses", "give the router's address in the subnet")
	}
	if !n.Subnet.IsValid() {
		k.fail(p.source("network.subnet", static), "is required with static addresses", "give the nodes' subnet, such as 10.20.0.0/24")
		return
	}
	k.gatewayFits(p, own)
	k.addressesFit(p, own)
}

func (k *checker) needsStatic(p Pool, own Network) {
	const reason = "with the endpoint type haproxy, the control plane and the balancers need static addresses"
	if own.DHCP {
		k.fail(p.Field+".network.dhcp", "cannot be true: "+reason, "remove it, and give network.addresses")
	} else {
		k.fail("network.addresses", "is required: "+reason, "give a range, with network.subnet and network.gateway")
	}
}

func (k *checker) gatewayFits(p Pool, own Network) {
	n := p.Network
	field := p.source("network.gateway", own.Gateway.IsValid() || own.Subnet.IsValid())
	switch {
	case !n.Gateway.IsValid() || !k.sound(p.source("network.gateway", own.Gateway.IsValid())):
	case !n.Subnet.Contains(n.Gateway) && own.Subnet.IsValid() && !own.Gateway.IsValid():
		k.fail(field, fmt.Sprintf("the inherited gateway %s is outside the pool's subnet %s", n.Gateway, n.Subnet), "give the pool its own gateway")
	case !n.Subnet.Contains(n.Gateway):
		k.fail(field, fmt.Sprintf("%s is outside the subnet %s", n.Gateway, n.Subnet), "correct the gateway or the subnet")
	case isEdge(n.Subnet, n.Gateway):
		k.fail(field, fmt.Sprintf("%s is the network or broadcast address of %s", n.Gateway, n.Subnet), "give the router's address")
	}
}

func (k *checker) addressesFit(p Pool, own Network) {
	n := p.Network
	list := p.source("network.addresses", len(own.Addresses) > 0)
	for i, r := range n.Addresses {
		field := k.entry(list, i)
		switch {
		case n.Subnet.Contains(r.From()) && n.Subnet.Contains(r.To()) || !k.sound(field):
		case own.Subnet.IsValid() && len(own.Addresses) == 0:
			k.fail(p.Field+".network.addresses", fmt.Sprintf("the inherited addresses %s are outside the pool's subnet %s", r, n.Subnet),
				"give the pool its own addresses, or dhcp: true")
		default:
			k.fail(field, fmt.Sprintf("%s is not inside the subnet %s", r, n.Subnet), "correct the addresses or the subnet")
		}
	}
}

// isEdge reports a subnet's network or broadcast address.
func isEdge(subnet Prefix, addr Address) bool {
	return addr == subnet.Addr() || addr == netipx.PrefixLastIP(subnet)
}

// clusterRange is the pod or the service subnet. Nodes route it inside the cluster, so it hides any
// outside address that it covers.
type clusterRange struct {
	field  string
	subnet Prefix
}

func (c Cluster) ranges() []clusterRange {
	return []clusterRange{{"podSubnet", c.PodSubnet}, {"serviceSubnet", c.ServiceSubnet}}
}

func (r clusterRange) String() string { return r.field + " " + r.subnet.String() }

func (r clusterRange) remedy() string {
	return "set " + r.field + " to a range that your network does not use"
}

func (k *checker) overlaps(c Cluster, pools []Pool) {
	if c.PodSubnet.Overlaps(c.ServiceSubnet) && k.sound("podSubnet", "serviceSubnet") {
		k.conflict("serviceSubnet", fmt.Sprintf("%s overlaps podSubnet %s", c.ServiceSubnet, c.PodSubnet), "give pods and services separate ranges")
	}
	for _, r := range c.ranges() {
		if !k.sound(r.field) {
			continue
		}
		k.networkAvoids(r, "network", c.Network)
		for _, p := range pools {
			k.networkAvoids(r, p.Field+".network", c.own(p).Network)
		}
		if host, err := parseAddress(c.Endpoint.Host); err == nil && r.subnet.Contains(host) {
			k.conflict("endpoint.host", fmt.Sprintf("%s is inside %s", host, r), r.remedy())
		}
	}
}

func (k *checker) networkAvoids(r clusterRange, path string, n Network) {
	if n.Subnet.Overlaps(r.subnet) && k.sound(path+".subnet") {
		k.conflict(r.field, fmt.Sprintf("%s overlaps %s.subnet %s", r.subnet, path, n.Subnet), r.remedy())
	}
	for i, server := range n.DNS {
		if r.subnet.Contains(server) {
			k.conflict(k.entry(path+".dns", i), fmt.Sprintf("%s is inside %s", server, r), r.remedy())
		}
	}
}
