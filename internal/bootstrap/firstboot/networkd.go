package firstboot

import (
	"fmt"
	"io"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/coreos/go-systemd/v22/unit"
)

// networkFiles are what cloud-init makes of Metadata.
func (m Machine) networkFiles() (files []File) {
	for _, a := range m.adapters() {
		name := "10-slipway"
		if a.extra {
			name += "-" + a.name
		}
		files = append(files, File{Path: "/etc/systemd/network/" + name + ".network", Content: a.networkd()})
	}
	if servers := m.Network.NTP; len(servers) > 0 {
		files = append(files, File{
			Path: "/etc/systemd/timesyncd.conf.d/slipway.conf", Content: serialise(section("Time", "NTP", strings.Join(servers, " "))),
		})
	}
	return files
}

func (a adapter) networkd() []byte {
	match, link, network, dhcp := section("Match", "Name", firstAdapter), section("Link"), section("Network"), section("DHCPv4")
	add := func(to *unit.UnitSection, name, value string) {
		to.Entries = append(to.Entries, &unit.UnitEntry{Name: name, Value: value})
	}
	if a.mac != "" {
		// The type keeps out a bridge or a VLAN that takes the adapter's address.
		match = section("Match", "MACAddress", a.mac, "Type", "ether")
	}
	if a.mtu != 0 {
		add(link, "MTUBytes", strconv.Itoa(a.mtu))
	}
	if a.extra {
		add(link, "RequiredForOnline", "no")
	}
	if a.dhcp {
		add(network, "DHCP", "ipv4")
		add(dhcp, "ClientIdentifier", "mac")
		add(dhcp, "UseHostname", "false")
		add(dhcp, "UseDNS", strconv.FormatBool(len(a.dns) == 0 && !a.extra))
	}
	if a.dhcp && a.extra {
		add(dhcp, "UseNTP", "false")
		add(dhcp, "UseRoutes", "false")
		add(dhcp, "UseGateway", "false")
	}
	if a.acceptRA != nil {
		add(network, "IPv6AcceptRA", strconv.FormatBool(*a.acceptRA))
	}
	for _, address := range a.addresses {
		add(network, "Address", address.String())
	}
	for _, gateway := range a.gateways {
		add(network, "Gateway", gateway.String())
	}
	for _, server := range a.dns {
		add(network, "DNS", server.String())
	}
	for _, domain := range a.search {
		add(network, "Domains", domain)
	}
	sections := []*unit.UnitSection{match, link, network, dhcp}
	for _, route := range a.routes {
		sections = append(sections, section("Route", "Destination", route.To.String(), "Gateway", route.Via.String()))
	}
	return serialise(sections...)
}

// section takes names and values in turn.
func section(name string, pairs ...string) *unit.UnitSection {
	s := &unit.UnitSection{Section: name}
	for i := 0; i < len(pairs); i += 2 {
		s.Entries = append(s.Entries, &unit.UnitEntry{Name: pairs[i], Value: pairs[i+1]})
	}
	return s
}

func serialise(sections ...*unit.UnitSection) []byte {
	data, _ := io.ReadAll(unit.SerializeSections(sections)) // It reads from memory.
	return data
}

// earlyNetwork is for the boot stage in which Ignition runs, which would otherwise ask for a lease. It has
// room for two DNS servers, and none for routes or the MTU.
func (m Machine) earlyNetwork() string {
	n := m.Network
	field, mask := netip.Addr.String, net.IP(net.CIDRMask(n.Subnet.Bits(), 32)).String()
	if m.Address.Is6() {
		field, mask = func(address netip.Addr) string { return "[" + address.String() + "]" }, strconv.Itoa(n.Subnet.Bits())
	}
	// With no interface the address would go on every one, the loopback included.
	argument := fmt.Sprintf("ip=%s::%s:%s:%s:e*:off", field(m.Address), field(n.Gateway), mask, m.Name)
	for _, server := range n.DNS[:min(2, len(n.DNS))] {
		argument += ":" + field(server)
	}
	return argument
}
