package spec

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Proxy is the way out for image pulls, packages and the user's commands. Its URLs may hold a password.
type Proxy struct {
	// HTTP is the proxy's URL, with no path. It may hold a user and a password, percent-encoded.
	HTTP Text `json:"http,omitempty" change:"rolls"`
	// HTTPS is the proxy for https URLs. It defaults to the other. One of the two is required.
	HTTPS Text `json:"https,omitempty" change:"rolls"`
	// NoProxy adds hosts, domains and CIDRs to the cluster's own.
	NoProxy []string `json:"noProxy,omitempty" change:"rolls"`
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
		entry = normalNoProxy(entry)
		if entry != "" && !slices.Contains(all, entry) {
			all = append(all, entry)
		}
	}
	return all
}

// Registry says how nodes pull the images of one registry.
type Registry struct {
	// Mirror is a URL that is asked in the registry's place. A path in it takes the place of /v2.
	Mirror string `json:"mirror,omitempty" change:"rolls"`
	// Username and Password are the mirror's, or without one the registry's. Give both or neither.
	Username string `json:"username,omitempty" change:"throughChannel"`
	Password Text   `json:"password,omitempty" change:"throughChannel"`
	// CA is a PEM certificate that is trusted for that mirror or registry alone.
	CA string `json:"ca,omitempty" change:"rolls"`
}

// DefaultImageRepository is kubeadm's.
const DefaultImageRepository = "registry.k8s.io"

var (
	noProxyHost = regexp.MustCompile(`^\.?[a-zA-Z0-9_]([\w.-]*[a-zA-Z0-9])?(:\d{1,5})?$`)
	// wildAddress is how Windows and Java write a network, such as 10.20.* or 10.20.*.*.
	wildAddress = regexp.MustCompile(`^((?:\d{1,3}\.){1,3})\*(?:\.\*){0,2}$`)
	onlyNumbers = regexp.MustCompile(`^[\d.-]+$`)
)

// normalNoProxy spells an entry so that most programs understand it: few know wildcards, brackets or a name's last dot.
func normalNoProxy(entry string) string {
	if match := wildAddress.FindStringSubmatch(entry); match != nil {
		octets := strings.Count(match[1], ".")
		return fmt.Sprintf("%s0%s/%d", match[1], strings.Repeat(".0", 3-octets), 8*octets)
	}
	if address, found := inBrackets(entry); found && entry != Secret {
		return address
	}
	if strings.HasPrefix(entry, "*.") {
		entry = entry[1:]
	}
	return strings.TrimSuffix(entry, ".")
}

func checkNoProxy(written string) error {
	entry := normalNoProxy(written)
	_, notAddress := netip.ParseAddr(entry)
	_, notAddressAndPort := netip.ParseAddrPort(entry)
	_, notNetwork := netip.ParsePrefix(entry)
	switch {
	case notAddress == nil || notAddressAndPort == nil || notNetwork == nil:
		return nil
	case entry == "*":
		return mistake("is *, with which nothing would use the proxy", "remove it, or the block proxy")
	case entry == "<local>":
		return mistake("is <local>, which only Windows knows", "remove it, and list the hosts that it stood for")
	case strings.Contains(entry, "://") || strings.Contains(entry, "@"):
		// It may hold a password.
		if u, err := url.Parse(entry); err == nil && u.User == nil && !strings.Contains(entry, "@") && noProxyHost.MatchString(u.Hostname()) {
			return mistake("is a URL, but only a host is expected", "write "+u.Hostname())
		}
		return mistake("is a URL, but only a host is expected", "keep just the address or DNS name")
	case onlyNumbers.MatchString(entry):
		return mistake(quote(written)+" is not an address or a CIDR, and would be taken for a name", "write a network as a CIDR, such as 10.20.0.0/16")
	case strings.Contains(entry, "*"):
		return mistake(quote(written)+" has a wildcard that programs do not understand", "list the hosts, or a whole domain as .example.test, or a network as 10.20.0.0/16")
	case !noProxyHost.MatchString(entry):
		return mistake(quote(written)+" is not a host, a domain or a CIDR", "write it like git.example.test, .example.test or 10.0.0.0/8")
	}
	return nil
}
