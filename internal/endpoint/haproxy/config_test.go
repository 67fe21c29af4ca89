package haproxy

import (
	"net/netip"
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/guest/guesttest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/endpoint/base"
	"github.com/slipway/slipway/internal/testutil/golden"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestABalancersConfiguration(t *testing.T) {
	endpoint := spectest.Cluster(t, func(c *spec.Cluster) {
		c.Endpoint.Type, c.Endpoint.Port = spec.EndpointHAProxy, 443
		c.Endpoint.HAProxy = &spec.HAProxy{Keepalived: spec.Keepalived{RouterID: 77}}
	}).Endpoint
	files, err := Type{Settings: endpoint}.BalancerFiles(base.BalancerVM{
		Name: "prod-lb-0-g1", Address: netip.MustParseAddr("10.20.0.24"),
		Backends: []netip.Addr{netip.MustParseAddr("10.20.0.20"), netip.MustParseAddr("10.20.0.21")},
	})
	must.Succeed(t, err)
	contents := map[string][]byte{}
	for _, file := range files {
		contents[file.Path] = file.Content
	}
	golden.Check(t, "haproxy.cfg", contents[ConfigFile])
	golden.Check(t, "keepalived-balancer.conf", contents["/etc/keepalived/keepalived.conf"])
}

func TestABalancerMayHoldTheAddressWhileHAProxyRuns(t *testing.T) {
	for systemctl, may := range map[string]bool{`[ "$*" = "is-active --quiet haproxy" ]`: true, "exit 3": false} {
		g := guesttest.New(t)
		g.Write("check", check)
		g.Fake("systemctl", systemctl)
		if output, err := g.Start("check", "prod-lb-0-g1").Wait(); (err == nil) != may {
			t.Errorf("got %v after %q\n%s", err, g.Calls("systemctl"), output)
		}
	}
}
