//go:build linux

package guest

import (
	"fmt"
	"net/netip"
	"os"
	"strings"
	"syscall"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"

	"github.com/slipway/slipway/tests/lab/internal/network"
	"github.com/slipway/slipway/tests/lab/internal/vcenter"
	"github.com/slipway/slipway/tests/lab/internal/vmx"
)

// Report reads the guest's name and its first card's addresses. It fails until systemd is up, as Tools would be absent.
func (g *Guest) Report() (vcenter.Report, error) {
	var report vcenter.Report
	root := fmt.Sprintf("/proc/%d/root", g.PID())
	// Until Boot has changed it, the root is the host's; the channel's socket tells the two apart.
	for _, sign := range []string{vmx.Socket, "/run/systemd/private"} {
		if _, err := os.Stat(root + sign); err != nil {
			return report, fmt.Errorf("still booting: %w", err)
		}
	}
	name, err := os.ReadFile(root + "/etc/hostname")
	if err != nil {
		return report, err
	}
	report.HostName = strings.TrimSpace(string(name))

	namespace, err := netns.GetFromPid(g.PID())
	if err != nil {
		return report, err
	}
	defer func() { _ = namespace.Close() }()
	handle, err := netlink.NewHandleAt(namespace, syscall.NETLINK_ROUTE)
	if err != nil {
		return report, err
	}
	defer handle.Close()

	link, err := handle.LinkByName(network.GuestLink)
	if err != nil {
		return report, err
	}
	addresses, err := handle.AddrList(link, netlink.FAMILY_ALL)
	if err != nil {
		return report, err
	}
	for _, a := range addresses {
		if prefix, err := netip.ParsePrefix(a.IPNet.String()); err == nil && prefix.Addr().IsGlobalUnicast() {
			report.Addresses = append(report.Addresses, prefix)
		}
	}
	routes, err := handle.RouteList(link, netlink.FAMILY_V4)
	for _, route := range routes {
		if gateway, ok := netip.AddrFromSlice(route.Gw); ok && (route.Dst == nil || route.Dst.IP.IsUnspecified()) {
			report.Gateway = gateway.Unmap()
		}
	}
	return report, err
}
