package firstboot

import (
	"net/netip"
	"strconv"

	"github.com/slipway/slipway/internal/config/spec"
)

// firstAdapter fits eth0 and ens192, and no CNI's interface. vSphere chooses the MAC address of a machine's
// only adapter, after this is written.
const firstAdapter = "e[nt]*"

// adapter is one network card, as both formats need to know it.
type adapter struct {
	name string
	// mac is empty for a machine's only adapter.
	mac string
	// extra marks one that takes nothing but its address from DHCP, so that traffic leaves by the first.
	extra bool
	dhcp  bool
	// acceptRA is nil where the image decides.
	acceptRA  *bool
	addresses []netip.Prefix
	gateways  []netip.Addr
	routes    []spec.Route
	mtu       int
	dns       []netip.Addr
	search    []string
}

func (m Machine) adapters() []adapter {
	all := []adapter{m.first()}
	for i, n := range m.ExtraNetworks {
		a := adapter{
			name: "extra" + strconv.Itoa(i+1), mac: m.MAC(i + 1), extra: true, dhcp: n.UsesDHCP(), acceptRA: new(false), routes: n.Routes,
			mtu: n.MTU,
		}
		if address := m.Others[spec.AdapterKey(i)]; address.IsValid() {
			a.addresses = []netip.Prefix{netip.PrefixFrom(address, n.Subnet.Bits())}
		}
		all = append(all, a)
	}
	return all
}

func (m Machine) first() adapter {
	n := m.Network
	a := adapter{name: "primary", dhcp: n.DHCP, mtu: n.MTU, dns: n.DNS, search: n.SearchDomains}
	a.routes = append(append(a.routes, n.Routes...), n.IPv6.Routes...)
	if len(m.ExtraNetworks) > 0 || m.HasDevices {
		a.mac = m.MAC(0)
	}
	if !n.DHCP {
		a.addresses, a.gateways = []netip.Prefix{netip.PrefixFrom(m.Address, n.Subnet.Bits())}, []netip.Addr{n.Gateway}
	}
	if m.Address.Is6() {
		a.acceptRA = new(false)
	}
	if address := m.Others[spec.IPv6Key]; address.IsValid() {
		// A node forwards, and a host that does ignores router advertisements unless it is told otherwise.
		a.addresses, a.acceptRA = append(a.addresses, netip.PrefixFrom(address, n.IPv6.Subnet.Bits())), new(!n.IPv6.Gateway.IsValid())
		if n.IPv6.Gateway.IsValid() {
			a.gateways = append(a.gateways, n.IPv6.Gateway)
		}
	}
	return a
}
