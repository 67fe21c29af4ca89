package payload

import (
	"net/netip"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
)

func TestADualStackNodeForwardsIPv6OrDoesNotJoin(t *testing.T) {
	r := request(t, joiner, spec.EndpointKubeVIP)
	r.Node.IPv6 = netip.MustParseAddr("fd00:20::100")

	n := newNode(t)
	n.Kubeadm("")
	n.Fake("sysctl", "")
	n.expectSuccess(n.start(r))
	if got := n.Read("root/etc/sysctl.d/99-slipway-ipv6.conf"); got != "net.ipv6.conf.all.forwarding = 1\n" || len(n.Calls("sysctl")) != 1 {
		t.Errorf("got %q and the calls %q", got, n.Calls(""))
	}

	n = newNode(t)
	n.Kubeadm("")
	n.Fake("ip", "")
	n.expectFailure(n.start(r), "does not turn IPv6 off")
	n.expectActions()
}
