package network

import (
	"net"
	"net/netip"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// Adopt makes every address of the ranges one of the gateway's own. Commands in the lab reach them from source.
func (n *Network) Adopt(source netip.Addr, ranges ...netip.Prefix) error {
	loopback, err := netlink.LinkByName("lo")
	if err != nil {
		return err
	}
	if err := netlink.AddrReplace(loopback, &netlink.Addr{IPNet: ipNet(netip.PrefixFrom(source, 32))}); err != nil {
		return err
	}
	for _, prefix := range ranges {
		err := netlink.RouteReplace(&netlink.Route{
			LinkIndex: loopback.Attrs().Index, Dst: ipNet(prefix), Src: source.AsSlice(),
			Table: unix.RT_TABLE_LOCAL, Type: unix.RTN_LOCAL, Scope: netlink.SCOPE_HOST,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func ipNet(prefix netip.Prefix) *net.IPNet {
	return &net.IPNet{IP: prefix.Addr().AsSlice(), Mask: net.CIDRMask(prefix.Bits(), prefix.Addr().BitLen())}
}
