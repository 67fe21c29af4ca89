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

// ParseRange reads a range of IPv4 addresses (10.0.0.20-10.0.0.29), a CIDR or a single address.
func ParseRange(text string) (Range, error) { return ipv4.parseRange(text) }

// ParseIPv6Range is ParseRange for IPv6.
func ParseIPv6Range(text string) (Range, error) { return ipv6.parseRange(text) }

func (f *family) parseRange(text string) (Range, error) {
	text = strings.TrimSpace(dashes.Replace(text))
	if strings.Contains(text, "/") {
		prefix, err := f.parsePrefix(text)
		return netipx.RangeOfPrefix(prefix), err
	}
	first, last, isRange := strings.Cut(text, "-")
	if !isRange {
		last = first
	}
	from, err := f.parseAddress(first)
	if err != nil {
		return Range{}, err
	}
	to, err := f.parseAddress(last)
	if err != nil {
		return Range{}, mistake(err.Error(), "write both ends in full, such as "+f.span)
	}
	if to.Less(from) {
		return Range{}, mistake(fmt.Sprintf("the range %s-%s runs backwards", from, to), fmt.Sprintf("write %s-%s", to, from))
	}
	return netipx.IPRangeFrom(from, to), nil
}

func (f *family) parseAddress(text string) (Address, error) {
	text = strings.TrimSpace(text)
	addr, err := netip.ParseAddr(text)
	switch {
	case err == nil:
		if err := f.check(addr, text); err != nil {
			return Address{}, err
		}
		return addr, nil
	case strings.Contains(err.Error(), "leading zero"):
		return Address{}, mistake(quote(text)+" has a leading zero, which some programs read as octal", "remove the leading zeros")
	}
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return Address{}, mistake(quote(text)+" has a prefix length, but one address is expected", "write "+prefix.Addr().String())
	}
	return Address{}, mistake(quote(text)+" is not an "+f.name+" address", "write one address, such as "+f.address)
}

func (f *family) parsePrefix(text string) (Prefix, error) {
	address, bits, _ := strings.Cut(text, "/")
	prefix, err := netip.ParsePrefix(strings.TrimSpace(address) + "/" + strings.TrimSpace(bits))
	if err != nil {
		return Prefix{}, mistake(quote(text)+" is not a subnet", "write an address and a prefix length, such as "+f.subnet)
	}
	if err := f.checkPrefix(prefix); err != nil {
		return Prefix{}, err
	}
	return prefix, nil
}

func (f *family) checkPrefix(prefix Prefix) error {
	if !prefix.IsValid() {
		return mistake("is not a subnet", "write an address and a prefix length, such as "+f.subnet)
	}
	if err := f.check(prefix.Addr(), prefix.String()); err != nil {
		return err
	}
	if prefix != prefix.Masked() {
		return mistake(prefix.String()+" does not start at its subnet's first address", "write "+prefix.Masked().String())
	}
	return nil
}

// Usable is the pool of static addresses without those that no VM may take: the subnet's network and
// broadcast addresses, the gateway and the DNS servers. It is empty for DHCP.
func (n Network) Usable() *netipx.IPSet {
	kept := append([]Address{n.Gateway}, n.DNS...)
	if n.Subnet.IsValid() {
		kept = append(kept, n.Subnet.Masked().Addr(), netipx.PrefixLastIP(n.Subnet))
	}
	return without(n.Addresses, kept...)
}

func without(ranges []Range, addresses ...Address) *netipx.IPSet {
	var b netipx.IPSetBuilder
	for _, r := range ranges {
		b.AddRange(r)
	}
	for _, address := range addresses {
		b.Remove(address)
	}
	set, _ := b.IPSet() // The error only lists the unset values that were skipped.
	return set
}
