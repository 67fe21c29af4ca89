package spec

import (
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
)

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
