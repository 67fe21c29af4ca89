package spec

import (
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// ServerField is the stack key that names vCenter.
const ServerField = "vsphere:vsphereServer"

// VCenter says how to reach vCenter.
type VCenter struct {
	Server, User, Password string
	// Insecure skips the check of vCenter's certificate.
	Insecure bool
}

// String leaves the password out.
func (v VCenter) String() string { return v.User + " at " + v.Server }

// GoString leaves the password out.
func (v VCenter) GoString() string { return "spec.VCenter(" + v.String() + ")" }

// ParseServer reduces a host, a host and port, or a URL of vCenter's API or client to host or host:port.
// Its errors never show the text, which may hold a password.
func ParseServer(text string) (hostport string, err error) {
	const remedy = "write vCenter's DNS name or IPv4 address, such as vc.example.test or vc.example.test:8443"
	text = strings.TrimSpace(text)
	if text == "" {
		return "", mistake("is empty", remedy)
	}
	if strings.Contains(text, "@") {
		return "", mistake("holds a user name or password", "move them to vsphere:user and vsphere:password")
	}
	if addr, err := netip.ParseAddr(text); err == nil && addr.Is6() || strings.Contains(text, "[") {
		return "", mistake("is IPv6, which Slipway does not support", remedy)
	}
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil {
		return "", mistake("is not a host name, an address or a URL", remedy)
	}
	if u.Scheme != "https" {
		return "", mistake("is not an https URL, and vCenter's API is served only over https", remedy)
	}
	if first, _, _ := strings.Cut(strings.Trim(strings.ToLower(u.Path), "/"), "/"); first != "" && first != "sdk" && first != "ui" {
		return "", mistake("has a path other than /sdk or /ui", remedy)
	}
	host := normalHost(u.Hostname())
	// Resolvers accept an underscore, although certificates for Kubernetes do not.
	if checkHost(strings.ReplaceAll(host, "_", "x")) != nil {
		return "", mistake("is not a host name, an address or a URL", remedy)
	}
	if u.Port() == "" {
		return host, nil
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	if err != nil || port == 0 {
		return "", mistake("has a port outside 1 to 65535", remedy)
	}
	if port == 443 {
		return host, nil
	}
	return fmt.Sprintf("%s:%d", host, port), nil
}

// normalHost removes the differences that DNS ignores.
func normalHost(host string) string { return strings.TrimSuffix(strings.ToLower(host), ".") }

// CheckVCenter checks vCenter's address against the cluster's ranges. It resolves no name.
func (c Cluster) CheckVCenter(server string) Problems {
	var problems Problems
	hostport, err := ParseServer(server)
	if err != nil {
		problems.AddError(ServerField, err)
		return problems
	}
	host, _, _ := strings.Cut(hostport, ":")
	addr, err := parseAddress(host)
	if err != nil {
		return nil
	}
	for _, r := range c.withDefaults().ranges() {
		if r.subnet.Contains(addr) {
			problems.Add(ServerField, fmt.Sprintf("%s is inside %s", addr, r), r.remedy())
		}
	}
	if list := c.addressPoolOf(addr); list != "" {
		problems.Add(ServerField, fmt.Sprintf("%s is inside %s, so a VM could be given it", addr, list), "split the range around it")
	}
	if host == c.Endpoint.Host && c.Endpoint.Type != EndpointExternal {
		problems.Add("endpoint.host", host+" is vCenter's address", "use a free address in the control plane's subnet")
	}
	return problems
}
