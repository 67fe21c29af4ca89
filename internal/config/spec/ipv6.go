package spec

import (
	"cmp"

	"go4.org/netipx"
)

// DualStack gives pods and services IPv6 beside IPv4, which stays the first family. It cannot change.
type DualStack struct {
	// PodSubnet and ServiceSubnet are the IPv6 ranges of pods and services.
	PodSubnet     Prefix `json:"podSubnet,omitzero"`
	ServiceSubnet Prefix `json:"serviceSubnet,omitzero"`
}

// IPv6 is the second family of a node's first adapter.
type IPv6 struct {
	// Subnet is the adapter's.
	Subnet Prefix `json:"subnet,omitzero"`
	// Gateway may be link-local. Left out, the default route comes from router advertisements.
	Gateway Address `json:"gateway,omitzero"`
	// Addresses is the pool of static addresses.
	Addresses []Range `json:"addresses,omitempty"`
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
