package network

import (
	"errors"
	"fmt"
	"net"

	"github.com/vishvananda/netlink"
)

// GuestLink is the name of a guest's first card.
const GuestLink = "eth0"

// Cables join one guest's cards to their segments.
type Cables struct{ links []netlink.Link }

// Plug gives the network namespace of pid its next card. On a network that the lab has no segment for, the
// card leads nowhere.
func (n *Network) Plug(c *Cables, pid int, mac, network string) error {
	address, err := net.ParseMAC(mac)
	if err != nil {
		return fmt.Errorf("the VM has an unusable network card: %w", err)
	}
	attrs := netlink.NewLinkAttrs()
	attrs.Name = fmt.Sprintf("port%d-%d", pid, len(c.links))
	if s, wired := n.segments[network]; wired {
		attrs.MasterIndex = s.bridge.Index
	}
	pair := netlink.NewVeth(attrs)
	pair.PeerName, pair.PeerHardwareAddr, pair.PeerNamespace = fmt.Sprintf("eth%d", len(c.links)), address, netlink.NsPid(pid)
	if err := netlink.LinkAdd(pair); err != nil {
		return fmt.Errorf("create the guest's card: %w", err)
	}
	c.links = append(c.links, pair)
	return netlink.LinkSetUp(pair)
}

// Cut takes the links down. The guest sees its carriers go.
func (c *Cables) Cut() error { return c.each(netlink.LinkSetDown) }

// Mend brings the links back.
func (c *Cables) Mend() error { return c.each(netlink.LinkSetUp) }

func (c *Cables) each(do func(netlink.Link) error) (err error) {
	for _, link := range c.links {
		err = errors.Join(err, do(link))
	}
	return err
}
