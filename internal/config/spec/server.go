package spec

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// appliance is a server whose address people copy from their browser.
type appliance struct {
	name, example string
	// credentials names the keys that take the user and the password.
	credentials string
	// paths are what the path of its URLs starts with.
	paths []string
}

// parse reduces a host, a host and port, or a URL to host or host:port, with an IPv6 address in brackets. Its errors never show the text.
func (a appliance) parse(text string) (hostport string, err error) {
	remedy := fmt.Sprintf("write %s's DNS name or address, such as %s or %[2]s:8443", a.name, a.example)
	text = strings.TrimSpace(text)
	if text == "" {
		return "", mistake("is empty", remedy)
	}
	if strings.Contains(text, "@") {
		return "", mistake("holds a user name or password", "move them to "+a.credentials)
	}
	if addr, err := netip.ParseAddr(text); err == nil && addr.Is6() {
		text = "[" + text + "]"
	}
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil {
		return "", mistake("is not a host name, an address or a URL", remedy)
	}
	if u.Scheme != "https" {
		return "", mistake("is not an https URL, and "+a.name+"'s API is served only over https", remedy)
	}
	if first, _, _ := strings.Cut(strings.Trim(strings.ToLower(u.Path), "/"), "/"); first != "" && !slices.Contains(a.paths, first) {
		return "", mistake("has a path other than /"+strings.Join(a.paths, " or /"), remedy)
	}
	host := normalHost(u.Hostname())
	// Resolvers accept an underscore, although certificates for Kubernetes do not.
	name := strings.ReplaceAll(host, "_", "x")
	if addr, err := netip.ParseAddr(host); err == nil && addr.Is6() {
		if addr.Zone() != "" || addr.Is4In6() || addr.IsLinkLocalUnicast() || addr.IsMulticast() || addr.IsUnspecified() {
			return "", mistake("is an IPv6 address that is link-local, or not that of one host", remedy)
		}
		host = "[" + addr.String() + "]"
	} else if ipv4.checkHost(name) != nil {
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

// HostOf returns the name or the address in what ParseServer has returned, with no brackets.
func HostOf(hostport string) string { return (&url.URL{Host: hostport}).Hostname() }

// normalHost removes the differences that DNS ignores.
func normalHost(host string) string { return strings.TrimRight(strings.ToLower(host), ".") }
