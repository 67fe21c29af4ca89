package spec

import (
	"cmp"
	"net/url"
	"slices"
)

// Proxy is the way out for image pulls, packages and the user's commands. Its URLs may hold a password.
type Proxy struct {
	// HTTP is the proxy's URL.
	HTTP Text `json:"http,omitempty"`
	// HTTPS is the proxy for https URLs. It defaults to the other.
	HTTPS Text `json:"https,omitempty"`
	// NoProxy adds hosts, domains and CIDRs to the cluster's own.
	NoProxy []string `json:"noProxy,omitempty"`
}

// Secure is the proxy for https URLs.
func (p Proxy) Secure() Text { return cmp.Or(p.HTTPS, p.HTTP) }

// HasCredentials tells whether one of the URLs must stay secret.
func (p Proxy) HasCredentials() bool {
	return slices.ContainsFunc([]Text{p.HTTP, p.HTTPS}, func(text Text) bool {
		u, err := url.Parse(string(text))
		return err != nil || u.User != nil
	})
}

// NoProxy lists all that is reached directly: the cluster's own ranges and names, and then the user's.
func (c Cluster) NoProxy() []string {
	direct := []string{"localhost", "127.0.0.1", ".svc", ".cluster.local", c.PodSubnet.String(), c.ServiceSubnet.String(), c.Endpoint.Host}
	var subnets []Prefix
	if c.IPv6 != nil || c.IsIPv6Only() {
		direct, subnets = append(direct, "::1"), []Prefix{orZero(c.IPv6).PodSubnet, orZero(c.IPv6).ServiceSubnet}
	}
	for _, part := range c.ZonePools() {
		subnets = append(subnets, part.Network.Subnet, part.Network.IPv6.Subnet)
		for _, extra := range part.ExtraNetworks {
			subnets = append(subnets, extra.Subnet)
		}
	}
	for _, subnet := range subnets {
		if subnet.IsValid() {
			direct = append(direct, subnet.String())
		}
	}
	var all []string
	for _, entry := range slices.Concat(direct, c.Endpoint.ExtraNames, orZero(c.Proxy).NoProxy) {
		if entry = normalNoProxy(entry); entry != "" && !slices.Contains(all, entry) {
			all = append(all, entry)
		}
	}
	return all
}

// Registry says how nodes pull the images of one registry.
type Registry struct {
	// Mirror is asked in the registry's place. A path in it takes the place of /v2.
	Mirror string `json:"mirror,omitempty"`
	// Username, Password and CA are the mirror's, if there is one.
	Username string `json:"username,omitempty"`
	Password Text   `json:"password,omitempty"`
	CA       string `json:"ca,omitempty"`
}

// DefaultImageRepository is kubeadm's.
const DefaultImageRepository = "registry.k8s.io"
