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
		Name string `yaml:"name,omitempty"`
		MAC  string `yaml:"macaddress,omitempty"`
	} `yaml:"match"`
	DHCP           bool           `yaml:"dhcp4"`
	DHCPIdentifier string         `yaml:"dhcp-identifier,omitempty"`
	DHCPOverrides  *dhcpOverrides `yaml:"dhcp4-overrides,omitempty"`
	AcceptRA       *bool          `yaml:"accept-ra,omitempty"`
	Optional       bool           `yaml:"optional,omitempty"`
	Addresses      []netip.Prefix `yaml:"addresses,omitempty"`
	MTU            int            `yaml:"mtu,omitempty"`
	Routes         []route        `yaml:"routes,omitempty"`
	Nameservers    *nameservers   `yaml:"nameservers,omitempty"`
}

type dhcpOverrides struct {
	UseDNS    bool  `yaml:"use-dns"`
	UseNTP    *bool `yaml:"use-ntp,omitempty"`
	UseRoutes *bool `yaml:"use-routes,omitempty"`
}

type route struct {
	To  string     `yaml:"to"`
	Via netip.Addr `yaml:"via"`
}

type nameservers struct {
	Addresses []netip.Addr `yaml:"addresses,omitempty"`
	Search    []string     `yaml:"search,omitempty"`
}

// Metadata names the host and sets up its adapters.
func (m Machine) Metadata() ([]byte, error) {
	ethernets := map[string]ethernet{}
	for _, a := range m.adapters() {
		ethernets[a.name] = a.ethernet()
	}
	return yaml.Marshal(metadata{InstanceID: m.Name, Hostname: m.Name, Network: network{Version: 2, Ethernets: ethernets}})
}

func (a adapter) ethernet() ethernet {
	e := ethernet{DHCP: a.dhcp, AcceptRA: a.acceptRA, Optional: a.extra, Addresses: a.addresses, MTU: a.mtu}
	e.Match.MAC = a.mac
	if a.mac == "" {
		e.Match.Name = firstAdapter
	}
	if len(a.dns)+len(a.search) > 0 {
		e.Nameservers = &nameservers{a.dns, a.search}
	}
	if a.dhcp {
		// The default identifier comes from the machine ID, which the clones of a careless template share.
		e.DHCPIdentifier = "mac"
		if a.extra {
			e.DHCPOverrides = &dhcpOverrides{UseDNS: false, UseNTP: new(false), UseRoutes: new(false)}
		} else if len(a.dns) > 0 {
			e.DHCPOverrides = &dhcpOverrides{UseDNS: false}
		}
	}
	for _, gateway := range a.gateways {
		e.Routes = append(e.Routes, route{To: netip.PrefixFrom(gateway, 0).Masked().String(), Via: gateway})
	}
	for _, extra := range a.routes {
		e.Routes = append(e.Routes, route{To: extra.To.String(), Via: extra.Via})
	}
	return e
}
