//go:build linux

package main

import (
	"errors"
	"net"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

const tunnelName = "podnet"

// macOf is that of a node's end of the tunnel, which others can tell from its address.
func macOf(address net.IP) net.HardwareAddr {
	return append(net.HardwareAddr{0x02, 0x70}, address.To4()...)
}

func openTunnel(self node) (netlink.Link, error) {
	if link, err := netlink.LinkByName(tunnelName); err == nil {
		return link, netlink.LinkSetUp(link)
	}
	own := self.address(netlink.FAMILY_V4)
	if own == nil {
		return nil, errors.New("this node has no address yet")
	}
	link := &netlink.Vxlan{LinkAttrs: netlink.NewLinkAttrs(), VxlanId: 1, Port: 4789, SrcAddr: own}
	link.Name, link.HardwareAddr, link.MTU = tunnelName, macOf(own), 1450
	if err := netlink.LinkAdd(link); err != nil {
		return nil, err
	}
	return link, netlink.LinkSetUp(link)
}

// tunnel leads to the pods of a node in another subnet, since the routers on the way know no pod range.
func tunnel(self, peer node, pods *net.IPNet) error {
	link, err := openTunnel(self)
	if err != nil {
		return err
	}
	index, far := link.Attrs().Index, peer.address(netlink.FAMILY_V4)
	hop := &netlink.Neigh{LinkIndex: index, State: netlink.NUD_PERMANENT, IP: peer.address(familyOf(pods.IP)), HardwareAddr: macOf(far)}
	end := &netlink.Neigh{LinkIndex: index, State: netlink.NUD_PERMANENT, IP: far, HardwareAddr: macOf(far), Family: unix.AF_BRIDGE, Flags: netlink.NTF_SELF}
	return errors.Join(netlink.NeighSet(hop), netlink.NeighSet(end), netlink.RouteReplace(&netlink.Route{
		LinkIndex: index, Dst: pods, Gw: hop.IP, Flags: int(netlink.FLAG_ONLINK), Protocol: protocol,
	}))
}
