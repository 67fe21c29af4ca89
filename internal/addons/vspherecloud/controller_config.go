package vspherecloud

import (
	"net/netip"
	"strings"

	"go4.org/netipx"
	"sigs.k8s.io/yaml"
)

const (
	controllerConfigKey = "vsphere.conf"
	accountDir          = "/etc/cloud-account"
)

// controllerConfig is the part of the controller's file that Slipway sets. It names no zones: nodes have
// their labels from Slipway.
type controllerConfig struct {
	Global struct {
		SecretsDirectory string `json:"secretsDirectory"`
	} `json:"global"`
	VCenter map[string]controllerVCenter `json:"vcenter"`
	Nodes   nodeAddresses                `json:"nodes"`
}

type controllerVCenter struct {
	Server      string   `json:"server"`
	Port        int      `json:"port"`
	Datacenters []string `json:"datacenters,omitempty"`
	Insecure    bool     `json:"insecureFlag,omitempty"`
	CAFile      string   `json:"caFile,omitempty"`
	Thumbprint  string   `json:"thumbprint,omitempty"`
	Families    []string `json:"ipFamily"`
}

// nodeAddresses lead the controller to the address that the kubelet has. It initialises no node for which it
// finds another.
type nodeAddresses struct {
	Internal    string `json:"internalNetworkSubnetCidr,omitempty"`
	NotInternal string `json:"excludeInternalNetworkSubnetCidr,omitempty"`
	NotExternal string `json:"excludeExternalNetworkSubnetCidr,omitempty"`
}

func (s Setup) controllerConfig() ([]byte, error) {
	nodes, err := s.nodeAddresses()
	if err != nil {
		return nil, err
	}
	v, families := s.vCenter(), []string{"ipv4"}
	if s.Cluster.IsIPv6Only() {
		families = []string{"ipv6"}
	} else if s.Cluster.IPv6 != nil {
		families = append(families, "ipv6")
	}
	config := controllerConfig{Nodes: nodes, VCenter: map[string]controllerVCenter{v.host: {
		Server: v.host, Port: v.port, Datacenters: s.Cluster.Datacenters(), Families: families,
		Insecure: v.insecure, CAFile: v.caFile, Thumbprint: v.thumbprint,
	}}}
	// With the account in any other place, the controller watches the cluster's Secrets.
	config.Global.SecretsDirectory = accountDir
	return yaml.Marshal(config)
}

// accountFiles have the one form of names from whose values the controller trims nothing.
func (s Setup) accountFiles() files {
	account := s.Cluster.CloudProvider.Account
	return files{"server_0": []byte(s.vCenter().host), "username_0": []byte(account.User), "password_0": []byte(account.Password)}
}

// nodeAddresses lists the address pools before the subnets, since the first range with a match wins, and an
// adapter may hold other addresses of its subnet: a Service's, or one from a router advertisement.
func (s Setup) nodeAddresses() (nodes nodeAddresses, err error) {
	var pools, subnets netipx.IPSetBuilder
	for _, zonePool := range s.Cluster.NodeZonePools() {
		pools.AddSet(zonePool.Network.Usable())
		pools.AddSet(zonePool.Network.IPv6.Usable())
		for _, subnet := range []netip.Prefix{zonePool.Network.Subnet, zonePool.Network.IPv6.Subnet} {
			if subnet.IsValid() {
				subnets.AddPrefix(subnet)
			}
		}
	}
	var ranges []string
	for _, builder := range []*netipx.IPSetBuilder{&pools, &subnets} {
		set, err := builder.IPSet()
		if err != nil {
			return nodes, err
		}
		for _, prefix := range set.Prefixes() {
			ranges = append(ranges, prefix.String())
		}
	}
	nodes.Internal = strings.Join(ranges, ",")
	if virtual, err := netip.ParseAddr(s.Cluster.Endpoint.Host); err == nil && s.Cluster.Endpoint.IsVirtual() {
		nodes.NotInternal = netip.PrefixFrom(virtual, virtual.BitLen()).String()
		nodes.NotExternal = nodes.NotInternal
	}
	return nodes, nil
}
