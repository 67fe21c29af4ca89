package firstboot

import (
	"net/netip"

	"go.yaml.in/yaml/v3"
)

type metadata struct {
	InstanceID string  `yaml:"instance-id"`
	Hostname   string  `yaml:"local-hostname"`
	Network    network `yaml:"network"`
}

type network struct {
	Version   int                 `yaml:"version"`
	Ethernets map[string]ethernet `yaml:"ethernets"`
}

type ethernet struct {
	Match struct {
		Name string `yaml:"name"`
	} `yaml:"match"`
	DHCP           bool           `yaml:"dhcp4"`
	DHCPIdentifier string         `yaml:"dhcp-identifier,omitempty"`
	DHCPOverrides  *dhcpOverrides `yaml:"dhcp4-overrides,omitempty"`
	Addresses      []netip.Prefix `yaml:"addresses,omitempty"`
	MTU            int            `yaml:"mtu,omitempty"`
	Routes         []route        `yaml:"routes,omitempty"`
	Nameservers    *nameservers   `yaml:"nameservers,omitempty"`
}

type dhcpOverrides struct {
	UseDNS bool `yaml:"use-dns"`
}

type route struct {
	To  string     `yaml:"to"`
	Via netip.Addr `yaml:"via"`
}

type nameservers struct {
	Addresses []netip.Addr `yaml:"addresses,omitempty"`
	Search    []string     `yaml:"search,omitempty"`
}

// Metadata names the host and sets up its adapter.
func (m Machine) Metadata() ([]byte, error) {
	adapter := ethernet{DHCP: m.Network.DHCP}
	adapter.Match.Name, adapter.MTU = firstAdapter, m.Network.MTU
	if len(m.Network.DNS)+len(m.Network.SearchDomains) > 0 {
		adapter.Nameservers = &nameservers{m.Network.DNS, m.Network.SearchDomains}
	}
	if m.Network.DHCP {
		// The default identifier comes from the machine ID, which the clones of a careless template share.
		adapter.DHCPIdentifier = "mac"
		if len(m.Network.DNS) > 0 {
			adapter.DHCPOverrides = &dhcpOverrides{UseDNS: false}
		}
	} else {
		adapter.Addresses = []netip.Prefix{netip.PrefixFrom(m.Address, m.Network.Subnet.Bits())}
		adapter.Routes = []route{{To: "0.0.0.0/0", Via: m.Network.Gateway}}
	}
	for _, extra := range m.Network.Routes {
		adapter.Routes = append(adapter.Routes, route{To: extra.To.String(), Via: extra.Via})
	}
	return yaml.Marshal(metadata{
		InstanceID: m.Name,
		Hostname:   m.Name,
		Network:    network{Version: 2, Ethernets: map[string]ethernet{"primary": adapter}},
	})
}
