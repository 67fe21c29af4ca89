package site

import "net/netip"

// Segment is the wire behind a port group. The gateway has the first address of each subnet, and routes between them.
type Segment struct {
	Network      string
	Subnet, IPv6 netip.Prefix
}

// Segments has one for each of vCenter's port groups.
var Segments = []Segment{
	{Network, Subnet, netip.MustParsePrefix("fd00:20::/64")},
	{"apps-seg-b", netip.MustParsePrefix("10.21.0.0/24"), netip.MustParsePrefix("fd00:21::/64")},
	{"apps-seg-c", netip.MustParsePrefix("10.22.0.0/24"), netip.MustParsePrefix("fd00:22::/64")},
	{"storage-seg", netip.MustParsePrefix("10.29.0.0/24"), netip.MustParsePrefix("fd00:29::/64")},
}

// Gateway is the IPv4 one.
func (s Segment) Gateway() netip.Addr { return s.host(1) }

// Leases returns the ends of DHCP's range. Addresses from .10 to .199 are left to the product.
func (s Segment) Leases() (first, last netip.Addr) { return s.host(200), s.host(250) }

func (s Segment) host(n byte) netip.Addr {
	address := s.Subnet.Addr().As4()
	address[3] = n
	return netip.AddrFrom4(address)
}
