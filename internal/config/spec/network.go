package spec

import (
	"strings"

	"go4.org/netipx"
)

// Network describes a VM's adapter and how it gets its address.
type Network struct {
	// Name is the port group or segment. It is required.
	Name string `json:"name,omitempty" change:"rolls"`
	// Subnet is a /8 to /30, and is required with Addresses.
	Subnet Prefix `json:"subnet,omitzero" change:"rolls"`
	// Gateway is inside Subnet, and is required with Addresses.
	Gateway Address `json:"gateway,omitzero" change:"rolls"`
	// DNS has the name servers' addresses. A machine with a static address has no others.
	DNS []Address `json:"dns,omitempty" change:"rolls"`
	// Addresses is the pool of static addresses, inside Subnet. Left out, VMs use DHCP. It must not cover the endpoint or
	// vCenter. The gateway, the DNS servers and the subnet's first and last address are skipped. A machine is replaced if
	// its address leaves the pool, or its pool changes to or from DHCP.
	Addresses []Range `json:"addresses,omitempty" change:"inPlace"`
	// DHCP lets a pool use DHCP although the cluster has static addresses.
	DHCP bool `json:"dhcp,omitempty" change:"rolls"`
	// LeasesReserved states that a VM keeps its DHCP address for life. A control plane on DHCP requires it, because etcd
	// breaks when a member's address changes.
	LeasesReserved bool `json:"leasesReserved,omitempty" change:"inPlace"`

	// MTU is the largest packet, 1280 to 9000 bytes. It defaults to the image's, or the lease's.
	MTU int `json:"mtu,omitempty" change:"rolls"`
	// Routes are in addition to the default one.
	Routes []Route `json:"routes,omitempty"`
	// SearchDomains complete short names. There are 29 at most, since Kubernetes adds three for a pod.
	SearchDomains []string `json:"searchDomains,omitempty" change:"rolls"`
	// NTP has the time servers' names or addresses. It defaults to the image's.
	NTP []string `json:"ntp,omitempty" change:"rolls"`

	IPv6 IPv6 `json:"ipv6,omitzero"`
}

// Route leads to a range through a router in the subnet.
type Route struct {
	// To is the range, and Via the router.
	To  Prefix  `json:"to" change:"rolls"`
	Via Address `json:"via" change:"rolls"`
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
	Name string `json:"name" change:"rolls"`
	// Subnet is required with Addresses. It must not overlap another of the machine's, nor the pods' or the services'.
	Subnet Prefix `json:"subnet,omitzero" change:"rolls"`
	// Addresses is the pool of static IPv4 addresses. Left out, the adapter uses DHCP. A machine is replaced if its address
	// leaves the pool, or the adapter changes to or from DHCP.
	Addresses []Range `json:"addresses,omitempty" change:"inPlace"`
	// NoAddress only brings the link up, for pods that attach to it.
	NoAddress bool `json:"noAddress,omitempty" change:"rolls"`
	// MTU is the largest packet, 1280 to 9000 bytes.
	MTU    int     `json:"mtu,omitempty" change:"rolls"`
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
