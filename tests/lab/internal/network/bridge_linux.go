package network

import (
	"fmt"
	"net"
	"net/netip"
	"os"

	"github.com/vishvananda/netlink"

	"github.com/slipway/slipway/tests/lab/internal/site"
)

const (
	bridgeName = "lab0"
	// GuestLink is the name of a guest's only card.
	GuestLink = "eth0"
)

// Network is the segment that all guests share.
type Network struct {
	Names Names

	bridge *netlink.Bridge
	leases *leases
}

// Start builds the segment in the current network namespace, which must be new, and serves DNS and DHCP on it.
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
	n := &Network{leases: newLeases(site.FirstLease, site.LastLease)}
	if err := n.createBridge(); err != nil {
		return nil, fmt.Errorf("create the bridge: %w", err)
	}
	for name, value := range map[string]string{
		"ipv4/ip_forward":                "1", // with no route, the gateway answers "unreachable" and nothing hangs
		"bridge/bridge-nf-call-iptables": "0",
	} {
		if err := os.WriteFile("/proc/sys/net/"+name, []byte(value), 0); err != nil {
			return nil, err
		}
	}
	dns, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(netip.AddrPortFrom(site.DNS, 53)))
	if err != nil {
		return nil, err
	}
	go n.Names.serve(dns)
	return n, serveDHCP(bridgeName, n.leases)
}

func (n *Network) createBridge() error {
	snooping := false // VRRP is multicast, and nothing here sends IGMP queries
	n.bridge = &netlink.Bridge{LinkAttrs: netlink.NewLinkAttrs(), MulticastSnooping: &snooping}
	n.bridge.Name = bridgeName
	n.bridge.HardwareAddr = net.HardwareAddr{2, 0, 0, 0, 0, 1} // or it changes as guests come and go
	if err := netlink.LinkAdd(n.bridge); err != nil {
		return err
	}
	for _, address := range []netip.Addr{site.Gateway, site.DNS, site.Spare} {
		prefix := ipNet(netip.PrefixFrom(address, site.Subnet.Bits()))
		if err := netlink.AddrAdd(n.bridge, &netlink.Addr{IPNet: prefix}); err != nil {
			return err
		}
	}
	loopback, err := netlink.LinkByName("lo")
	if err != nil {
		return err
	}
	if err := netlink.LinkSetUp(loopback); err != nil {
		return err
	}
	return netlink.LinkSetUp(n.bridge)
}

// Release frees the lease of a card that is gone for good.
func (n *Network) Release(mac string) { n.leases.release(mac) }

// Cable joins one guest to the bridge.
type Cable struct{ link netlink.Link }

// Plug gives the network namespace of pid a card on the bridge.
func (n *Network) Plug(pid int, mac string) (*Cable, error) {
	address, err := net.ParseMAC(mac)
	if err != nil {
		return nil, fmt.Errorf("the VM has no usable network card: %w", err)
	}
	attrs := netlink.NewLinkAttrs()
	attrs.Name, attrs.MasterIndex = fmt.Sprintf("port%d", pid), n.bridge.Index
	pair := netlink.NewVeth(attrs)
	pair.PeerName, pair.PeerHardwareAddr, pair.PeerNamespace = GuestLink, address, netlink.NsPid(pid)
	if err := netlink.LinkAdd(pair); err != nil {
		return nil, fmt.Errorf("create the guest's card: %w", err)
	}
	return &Cable{pair}, netlink.LinkSetUp(pair)
}

// Cut takes the link down. The guest sees its carrier go.
func (c *Cable) Cut() error { return netlink.LinkSetDown(c.link) }

// Mend brings the link back.
func (c *Cable) Mend() error { return netlink.LinkSetUp(c.link) }
