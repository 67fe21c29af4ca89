package spec

import (
	"fmt"
	"net/netip"

	"go4.org/netipx"
)

// networkValues checks each value that a network block states.
func (k *checker) networkValues(path string, n Network) {
	if n.Subnet != (Prefix{}) {
		k.subnet(path+".subnet", n.Subnet, k.family.nodes)
	}
	if n.Gateway.IsValid() {
		k.hostAddress(path+".gateway", n.Gateway)
	}
	for i, server := range n.DNS {
		k.hostAddress(k.entry(path+".dns", i), server)
	}
	k.ranges(path+".addresses", n.Addresses)
	k.ipv6Values(path+".ipv6", n.IPv6)
	k.guestNetwork(path, n)
	if n.DHCP && len(n.Addresses) > 0 {
		k.fail(path+".dhcp", "is true, but "+path+".addresses is set too", "remove one of them")
	}
}

func (k *checker) ranges(list string, ranges []Range) {
	for i, r := range ranges {
		if !r.IsValid() {
			k.fail(k.entry(list, i), "is not a range", "write its first and last address, such as "+k.family.span)
		} else if err := k.family.check(r.From(), r.String()); err != nil {
			k.failWith(k.entry(list, i), err)
		}
	}
}

func (k *checker) hostAddress(field string, addr Address) {
	if err := k.family.check(addr, addr.String()); err != nil {
		k.failWith(field, err)
	} else if !addr.IsGlobalUnicast() && !addr.IsLinkLocalUnicast() {
		k.fail(field, addr.String()+" is not an address that a node can reach", "use a unicast address other than loopback")
	}
}

// reserved are the ranges that Linux does not route as ordinary addresses.
var reserved = []Prefix{
	netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("224.0.0.0/4"),
	netip.MustParsePrefix("::/96"), netip.MustParsePrefix("fe80::/10"), netip.MustParsePrefix("ff00::/8"),
}

func (k *checker) subnet(field string, subnet Prefix, allowed lengths) {
	if err := k.family.checkPrefix(subnet); err != nil {
		k.failWith(field, err)
		return
	}
	remedy := fmt.Sprintf("use a prefix length from /%d to /%d", allowed.widest, allowed.narrowest)
	if subnet.Bits() < allowed.widest {
		k.fail(field, subnet.String()+" is too large", remedy)
	} else if subnet.Bits() > allowed.narrowest {
		k.fail(field, subnet.String()+" is too small", remedy)
	}
	for _, r := range reserved {
		if r.Overlaps(subnet) {
			k.fail(field, fmt.Sprintf("%s is in the reserved range %s", subnet, r), "use a private range, such as one in "+k.family.private)
		}
	}
}

// clusterRanges applies kubeadm's bounds.
func (k *checker) clusterRanges(c Cluster) {
	k.subnet("podSubnet", c.PodSubnet, k.family.pods)
	k.subnet("serviceSubnet", c.ServiceSubnet, k.family.services)
	k.dualStack(c)
}

// networkSound reports whether the settings are usable wherever the part may get them from.
func (k *checker) networkSound(p Pool, settings ...string) bool {
	for _, setting := range settings {
		setting = "network." + setting
		if !k.sound(setting, under(p.Field, setting), under(p.Domain.Field, setting)) {
			return false
		}
	}
	return true
}

// poolNetwork checks that a part's network holds together once inheritance is resolved.
func (k *checker) poolNetwork(c Cluster, p Pool) {
	n, own, path := p.Network, c.own(p).Network, p.Field+".network"
	if !k.networkSound(p, "addresses", "dhcp") && (n.DHCP || len(own.Addresses) == 0 && !k.sound(path)) {
		return // It is not known whose addresses the pool has, if any.
	}
	if n.DHCP {
		if c.IsIPv6Only() {
			k.needsStatic(c, p, "a cluster without IPv4 needs static addresses")
		} else if c.Endpoint.Traits().OnBalancerVMs && (p.IsControlPlane() || p.Balancer) {
			k.needsStatic(c, p, "with the endpoint type "+string(c.Endpoint.Type)+", the control plane and the balancers need static addresses")
		} else if p.IsControlPlane() && !n.LeasesReserved && k.networkSound(p, "leasesReserved") {
			k.fail(c.beside(p, "network.leasesReserved", "network.dhcp"), "the control plane uses DHCP, and etcd breaks when a lease changes",
				"give it static network.addresses, or reserve the leases and set this to true")
		}
		return
	}
	if !k.networkSound(p, "subnet") || !k.ownSubnet(path, "pool", own, c.beneath(p)) {
		return
	}
	if !n.Gateway.IsValid() && k.networkSound(p, "gateway") {
		k.fail(c.beside(p, "network.gateway", "network.addresses"), "is required with static addresses", "give the router's address in the subnet")
	}
	if !n.Subnet.IsValid() {
		k.fail(c.beside(p, "network.subnet", "network.addresses"), "is required with static addresses", "give the nodes' subnet, such as "+k.family.subnet)
		return
	}
	k.gatewayFits(c, p)
	k.addressesFit(c, p)
}

// ownSubnet keeps a pool or a domain with static addresses from taking another network's.
func (k *checker) ownSubnet(path, owner string, own, base Network) bool {
	if own.Subnet.IsValid() || !own.isElsewhere(base) {
		return true
	}
	k.fail(path+".subnet", fmt.Sprintf("is required, because the %s is on %s and would inherit the addressing of %s", owner, quote(own.Name), quote(base.Name)),
		"give the "+owner+" its own subnet, gateway and addresses, or dhcp: true; repeat the cluster's subnet if both networks carry it")
	return false
}

func (k *checker) needsStatic(c Cluster, p Pool, reason string) {
	if block := c.blockOf(p, "network.dhcp"); block != "" {
		k.fail(block+".network.dhcp", "cannot be true: "+reason, "remove it, and give network.addresses")
	} else {
		k.fail(c.beside(p, "network.addresses", "network.name"), "is required: "+reason, "give a range, with network.subnet and network.gateway")
	}
}

// movesAwayFrom says who states a subnet and inherits a setting that goes with one: the pool, the domain or nobody.
func (c Cluster) movesAwayFrom(p Pool, setting string) string {
	switch c.blockOf(p, setting, "network.subnet") {
	case c.blockOf(p, setting):
		return ""
	case p.Field:
		return "pool"
	}
	return "domain"
}

func (k *checker) gatewayFits(c Cluster, p Pool) {
	const setting = "network.gateway"
	n := p.Network
	if !n.Gateway.IsValid() || isOnAnyLink(n.Gateway) || n.Subnet.Contains(n.Gateway) && !isEdge(n.Subnet, n.Gateway) || !k.sound(c.FieldOf(p, setting)) {
		return
	}
	switch field, owner := c.beside(p, setting, setting, "network.subnet"), c.movesAwayFrom(p, setting); {
	case n.Subnet.Contains(n.Gateway):
		k.fail(field, fmt.Sprintf("%s is the network or broadcast address of %s", n.Gateway, n.Subnet), "give the router's address")
	case owner != "":
		k.fail(field, fmt.Sprintf("the inherited gateway %s is outside the %s's subnet %s", n.Gateway, owner, n.Subnet), "give the "+owner+" its own gateway")
	default:
		k.fail(field, fmt.Sprintf("%s is outside the subnet %s", n.Gateway, n.Subnet), "correct the gateway or the subnet")
	}
}

func (k *checker) addressesFit(c Cluster, p Pool) {
	const setting = "network.addresses"
	n, list := p.Network, c.addressList(p)
	for i, r := range n.Addresses {
		field := k.entry(list, i)
		if n.Subnet.Contains(r.From()) && n.Subnet.Contains(r.To()) || !k.sound(field) {
			continue
		}
		if owner := c.movesAwayFrom(p, setting); owner != "" {
			k.fail(c.beside(p, setting, "network.subnet"), fmt.Sprintf("the inherited addresses %s are outside the %s's subnet %s", r, owner, n.Subnet),
				"give the "+owner+" its own addresses, or dhcp: true")
		} else {
			k.fail(field, fmt.Sprintf("%s is not inside the subnet %s", r, n.Subnet), "correct the addresses or the subnet")
		}
	}
}

// isOnAnyLink reports an address by which IPv6 routers are reached whatever the subnet.
func isOnAnyLink(router Address) bool { return router.Is6() && router.IsLinkLocalUnicast() }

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
		for _, d := range c.domainsOf(Machines{}) {
			k.networkAvoids(r, d.Field+".network", d.Network)
		}
		for _, p := range pools {
			k.networkAvoids(r, p.Field+".network", c.own(p).Network)
		}
		if host, err := k.family.parseAddress(c.Endpoint.Host); err == nil && r.subnet.Contains(host) {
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
