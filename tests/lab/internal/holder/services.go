//go:build linux

package holder

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"syscall"

	"github.com/slipway/slipway/tests/lab/charts"
	"github.com/slipway/slipway/tests/lab/internal/network"
	"github.com/slipway/slipway/tests/lab/internal/rundir"
	"github.com/slipway/slipway/tests/lab/internal/site"
)

// useLabDNS gives commands the lab's DNS. The mount is not seen outside the lab.
func useLabDNS(dir rundir.Dir) error {
	if err := os.WriteFile(dir.Resolver(), fmt.Appendf(nil, "nameserver %s\n", site.DNS), 0o644); err != nil {
		return err
	}
	if err := syscall.Mount(dir.Resolver(), "/etc/resolv.conf", "", syscall.MS_BIND, ""); err != nil {
		return fmt.Errorf("cover /etc/resolv.conf inside the lab: %w", err)
	}
	return nil
}

func serveCharts(dir rundir.Dir, names *network.Names) error {
	listener, err := net.Listen("tcp4", netip.AddrPortFrom(site.Charts, 443).String())
	if err != nil {
		return err
	}
	certificate, err := charts.Serve(listener, dir.CiliumCharts())
	if err != nil {
		return err
	}
	for _, host := range charts.Hosts() {
		names.Set(host, site.Charts)
	}
	return os.WriteFile(dir.ChartsCertificate(), certificate, 0o644)
}
