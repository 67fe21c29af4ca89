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
func (m Machine) networkFiles() []File {
	n := m.Network
	link, network, dhcp := section("Link"), section("Network"), section("DHCPv4")
	add := func(to *unit.UnitSection, name, value string) {
		to.Entries = append(to.Entries, &unit.UnitEntry{Name: name, Value: value})
	}
	if n.MTU != 0 {
		add(link, "MTUBytes", strconv.Itoa(n.MTU))
	}
	if n.DHCP {
		add(network, "DHCP", "ipv4")
		add(dhcp, "ClientIdentifier", "mac")
		add(dhcp, "UseHostname", "false")
		add(dhcp, "UseDNS", strconv.FormatBool(len(n.DNS) == 0))
	} else {
		add(network, "Address", netip.PrefixFrom(m.Address, n.Subnet.Bits()).String())
		add(network, "Gateway", n.Gateway.String())
	}
	for _, server := range n.DNS {
		add(network, "DNS", server.String())
	}
	for _, domain := range n.SearchDomains {
		add(network, "Domains", domain)
	}
	sections := []*unit.UnitSection{section("Match", "Name", firstAdapter), link, network, dhcp}
	for _, route := range n.Routes {
		sections = append(sections, section("Route", "Destination", route.To.String(), "Gateway", route.Via.String()))
	}
	files := []File{{Path: "/etc/systemd/network/10-slipway.network", Content: serialise(sections...)}}
	if len(n.NTP) > 0 {
		files = append(files, File{Path: "/etc/systemd/timesyncd.conf.d/slipway.conf", Content: serialise(section("Time", "NTP", strings.Join(n.NTP, " ")))})
	}
	return files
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
	// With no interface the address would go on every one, the loopback included.
	argument := fmt.Sprintf("ip=%s::%s:%s:%s:e*:off", m.Address, n.Gateway, net.IP(net.CIDRMask(n.Subnet.Bits(), 32)), m.Name)
	for _, server := range n.DNS[:min(2, len(n.DNS))] {
		argument += ":" + server.String()
	}
	return argument
}
