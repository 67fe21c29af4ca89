package spec

// Network describes a VM's adapter and how it gets its address.
type Network struct {
	// Name is the port group or segment.
	Name    string    `json:"name,omitempty"`
	Subnet  Prefix    `json:"subnet,omitzero"`
	Gateway Address   `json:"gateway,omitzero"`
	DNS     []Address `json:"dns,omitempty"`
	// Addresses is the pool of static addresses. Left out, VMs use DHCP.
	Addresses []Range `json:"addresses,omitempty"`
	// DHCP lets a pool use DHCP although the cluster has static addresses.
	DHCP bool `json:"dhcp,omitempty"`
	// LeasesReserved states that a VM keeps its DHCP address for life, which etcd needs.
	LeasesReserved bool `json:"leasesReserved,omitempty"`

	MTU int `json:"mtu,omitempty"`
	// Routes are in addition to the default one.
	Routes        []Route  `json:"routes,omitempty"`
	SearchDomains []string `json:"searchDomains,omitempty"`
	// NTP has the time servers' names or addresses.
	NTP []string `json:"ntp,omitempty"`
}

// Route leads to a range through a router in the subnet.
type Route struct {
	To  Prefix  `json:"to"`
	Via Address `json:"via"`
}

// ExtraNetwork is an adapter beside the first.
type ExtraNetwork struct {
	// Name is the port group or segment.
	Name string `json:"name"`
}
