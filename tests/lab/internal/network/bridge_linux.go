package network

import (
	"fmt"
	"net"
	"net/netip"
	"os"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/slipway/slipway/tests/lab/internal/site"
)

// Network is the segments that all guests share.
type Network struct {
	Names Names

	// segments are by the name of their port group.
	segments map[string]segment
}

type segment struct {
	bridge *netlink.Bridge
	leases *leases
}

// Start builds the segments in the current network namespace, which must be new, and serves DNS and DHCP on them.
func Start() (*Network, error) {
	links, err := netlink.LinkList()
	if err != nil {
		return nil, err
	}
	for _, link := range links {
		if link.Attrs().Flags&net.FlagUp != 0 {
			return nil, fmt.Errorf("%s is up, so this is not a network namespace of the lab's own", link.Attrs().Name)
		}
	}
	loopback, err := netlink.LinkByName("lo")
	if err != nil {
		return nil, err
	}
	if err := netlink.LinkSetUp(loopback); err != nil {
		return nil, err
	}
	n := &Network{segments: map[string]segment{}}
	for i, plan := range site.Segments {
		s := segment{leases: newLeases(plan.Leases())}
		s.bridge, err = createBridge(i, plan)
		if err != nil {
			return nil, fmt.Errorf("create the bridge of %s: %w", plan.Network, err)
		}
		if err := serveDHCP(s.bridge.Name, plan, s.leases); err != nil {
			return nil, err
		}
		n.segments[plan.Network] = s
	}
	for name, value := range map[string]string{
		"ipv4/ip_forward":                 "1", // with no route, the gateway answers "unreachable" and nothing hangs
		"bridge/bridge-nf-call-iptables":  "0",
		"ipv6/conf/all/forwarding":        "1",
		"bridge/bridge-nf-call-ip6tables": "0",
	} {
		if err := os.WriteFile("/proc/sys/net/"+name, []byte(value), 0); err != nil {
			return nil, err
		}
	}
	for _, address := range []netip.Addr{site.DNS, site.DNSv6} {
		dns, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(address, 53)))
		if err != nil {
			return nil, err
		}
		go n.Names.serve(dns)
	}
	return n, nil
}

func createBridge(number int, plan site.Segment) (*netlink.Bridge, error) {
	snooping := false // VRRP is multicast, and nothing here sends IGMP queries
	bridge := &netlink.Bridge{LinkAttrs: netlink.NewLinkAttrs(), MulticastSnooping: &snooping}
	bridge.Name = fmt.Sprintf("lab%d", number)
	bridge.HardwareAddr = net.HardwareAddr{2, 0, 0, 0, byte(number), 1} // or it changes as guests come and go
	if err := netlink.LinkAdd(bridge); err != nil {
		return nil, err
	}
	for _, address := range []netip.Addr{plan.Gateway(), plan.IPv6.Addr().Next(), site.DNS, site.DNSv6, site.Charts, site.Spare} {
		for _, subnet := range []netip.Prefix{plan.Subnet, plan.IPv6} {
			if !subnet.Contains(address) {
				continue
			}
			own := &netlink.Addr{IPNet: ipNet(netip.PrefixFrom(address, subnet.Bits())), Flags: unix.IFA_F_NODAD}
			if err := netlink.AddrAdd(bridge, own); err != nil {
				return nil, err
			}
		}
	}
	return bridge, netlink.LinkSetUp(bridge)
}

// Release frees the lease of a card that is gone for good.
func (n *Network) Release(mac string) {
	for _, s := range n.segments {
		s.leases.release(mac)
	}
}
