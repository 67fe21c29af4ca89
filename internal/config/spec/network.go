package spec

import (
	"strings"

	"go4.org/netipx"
)

// Network describes a VM's adapter and how it gets its address.
type Network struct {
	// Name is the port group or segment.
	Name string `json:"name,omitempty"`
	// Subnet and Gateway are required with Addresses.
	Subnet  Prefix  `json:"subnet,omitzero"`
	Gateway Address `json:"gateway,omitzero"`
	// DNS has the name servers' addresses.
	DNS []Address `json:"dns,omitempty"`
	// Addresses is the pool of static addresses. Left out, VMs use DHCP.
	Addresses []Range `json:"addresses,omitempty"`
	// DHCP lets a pool use DHCP although the cluster has static addresses.
	DHCP bool `json:"dhcp,omitempty"`
	// LeasesReserved states that a VM keeps its DHCP address for life, which etcd needs.
	LeasesReserved bool `json:"leasesReserved,omitempty"`

	// MTU is the largest packet, in bytes.
	MTU int `json:"mtu,omitempty"`
	// Routes are in addition to the default one.
	Routes []Route `json:"routes,omitempty"`
	// SearchDomains complete short names.
	SearchDomains []string `json:"searchDomains,omitempty"`
	// NTP has the time servers' names or addresses.
	NTP []string `json:"ntp,omitempty"`

	IPv6 IPv6 `json:"ipv6,omitzero"`
}

// Route leads to a range through a router in the subnet.
type Route struct {
	// To is the range, and Via the router.
	To  Prefix  `json:"to"`
	Via Address `json:"via"`
}

func routersOf(routes []Route) (routers []Address) {
	for _, route := range routes {
		routers = append(routers, route.Via)
	}
	return routers
}

// ExtraNetwork is an adapter beside the first. It never has the default route.
type ExtraNetwork struct {
	// Name is the port group or segment.
	Name string `json:"name"`
	// Subnet is required with Addresses.
	Subnet Prefix `json:"subnet,omitzero"`
	// Addresses is the pool of static addresses. Left out, the adapter uses DHCP.
	Addresses []Range `json:"addresses,omitempty"`
	// NoAddress only brings the link up, for pods that attach to it.
	NoAddress bool `json:"noAddress,omitempty"`
	// MTU is the largest packet, in bytes.
	MTU    int     `json:"mtu,omitempty"`
	Routes []Route `json:"routes,omitempty"`
}

// UsesDHCP tells whether the adapter asks for a lease.
func (n ExtraNetwork) UsesDHCP() bool { return len(n.Addresses) == 0 && !n.NoAddress }

// Usable is Addresses without the routers and the subnet's network and broadcast addresses.
func (n ExtraNetwork) Usable() *netipx.IPSet { return n.asFirst().Usable() }

// asFirst is a network with the same usable addresses.
func (n ExtraNetwork) asFirst() Network {
	return Network{Subnet: n.Subnet, Addresses: without(n.Addresses, routersOf(n.Routes)...).Ranges()}
}

// trimDomains takes .example.test for example.test.
func (n *Network) trimDomains() {
	for i, domain := range n.SearchDomains {
		n.SearchDomains[i] = strings.TrimPrefix(domain, ".")
	}
}
