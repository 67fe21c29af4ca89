package spec

import (
	"fmt"
	"net/netip"
	"strings"

	"go4.org/netipx"
)

type (
	// Address is an IP address.
	Address = netip.Addr
	// Prefix is a subnet in CIDR notation.
	Prefix = netip.Prefix
	// Range is a run of addresses, held as its two ends whatever its size.
	Range = netipx.IPRange
)

// dashes are what word processors and wikis turn a hyphen into.
var dashes = strings.NewReplacer("\u2010", "-", "\u2011", "-", "\u2013", "-", "\u2014", "-", "\u2212", "-")

// ParseRange reads a range (10.0.0.20-10.0.0.29), a CIDR or a single address.
func ParseRange(text string) (Range, error) {
	text = strings.TrimSpace(dashes.Replace(text))
	if strings.Contains(text, "/") {
		prefix, err := parsePrefix(text)
		return netipx.RangeOfPrefix(prefix), err
	}
	first, last, isRange := strings.Cut(text, "-")
	if !isRange {
		last = first
	}
	from, err := parseAddress(first)
	if err != nil {
		return Range{}, err
	}
	to, err := parseAddress(last)
	if err != nil {
		return Range{}, mistake(err.Error(), "write both ends in full, such as 10.20.0.20-10.20.0.49")
	}
	if to.Less(from) {
		return Range{}, mistake(fmt.Sprintf("the range %s-%s runs backwards", from, to), fmt.Sprintf("write %s-%s", to, from))
	}
	return netipx.IPRangeFrom(from, to), nil
}

func parseAddress(text string) (Address, error) {
	text = strings.TrimSpace(text)
	addr, err := netip.ParseAddr(text)
	switch {
	case err == nil && !addr.Is4():
		return Address{}, errIPv6(text)
	case err == nil:
		return addr, nil
	case strings.Contains(err.Error(), "leading zero"):
		return Address{}, mistake(quote(text)+" has a leading zero, which some programs read as octal", "remove the leading zeros")
	}
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return Address{}, mistake(quote(text)+" has a prefix length, but one address is expected", "write "+prefix.Addr().String())
	}
	return Address{}, mistake(quote(text)+" is not an IPv4 address", "write one address, such as 10.20.0.1")
}

func parsePrefix(text string) (Prefix, error) {
	address, bits, _ := strings.Cut(text, "/")
	prefix, err := netip.ParsePrefix(strings.TrimSpace(address) + "/" + strings.TrimSpace(bits))
	if err != nil {
		return Prefix{}, mistake(quote(text)+" is not a subnet", "write an address and a prefix length, such as 10.20.0.0/24")
	}
	if err := checkPrefix(prefix); err != nil {
		return Prefix{}, err
	}
	return prefix, nil
}

func checkPrefix(prefix Prefix) error {
	switch {
	case !prefix.IsValid():
		return mistake("is not a subnet", "write an address and a prefix length, such as 10.20.0.0/24")
	case !prefix.Addr().Is4():
		return errIPv6(prefix.String())
	case prefix != prefix.Masked():
		return mistake(prefix.String()+" does not start at its subnet's first address", "write "+prefix.Masked().String())
	}
	return nil
}

func errIPv6(text string) error {
	return mistake(quote(text)+" is IPv6, which Slipway does not support", "use IPv4")
}

// Usable is the pool of static addresses without those that no VM may take: the subnet's network and
// broadcast addresses, the gateway and the DNS servers. It is empty for DHCP.
func (n Network) Usable() *netipx.IPSet {
	var b netipx.IPSetBuilder
	for _, r := range n.Addresses {
		b.AddRange(r)
	}
	if n.Subnet.IsValid() {
		b.Remove(n.Subnet.Masked().Addr())
		b.Remove(netipx.PrefixLastIP(n.Subnet))
	}
	b.Remove(n.Gateway)
	for _, server := range n.DNS {
		b.Remove(server)
	}
	return setOf(&b)
}

// setOf ignores the builder's error, which only lists the unset values that it skipped.
func setOf(b *netipx.IPSetBuilder) *netipx.IPSet {
	set, _ := b.IPSet()
	return set
}
