package payload

import (
	"bytes"
	"maps"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/haproxy"
	"github.com/slipway/slipway/internal/testutil/must"
)

const startKeepalived = "systemctl restart keepalived"

func balancer(t *testing.T, prove bool) Balancer {
	t.Helper()
	r := request(t, initNode, spec.EndpointHAProxy, func(c *spec.Cluster) { c.Endpoint.Port = 443 })
	return Balancer{
		Cluster: r.Cluster, Name: "prod-lb-0-g1", Address: netip.MustParseAddr("10.20.0.24"),
		Backends: []netip.Addr{r.Node.Address}, Authority: r.Identity.Kubernetes.Certificate, Prove: prove,
	}
}

func newBalancer(t *testing.T) node {
	t.Helper()
	n := newNode(t)
	n.Fake("haproxy", "")
	n.Fake("curl", "")
	return n
}

func TestABalancerInstallsItsPackagesBeforeTheirConfiguration(t *testing.T) {
	for _, manager := range []string{"apt-get", "dnf"} {
		n := newBalancer(t)
		for _, program := range []string{"haproxy", "keepalived"} {
			must.Succeed(t, os.Rename(n.Path("bin/"+program), n.Path(program)))
		}
		n.Fake(manager, `[ ! -e "$GUEST/root/etc" ] || exit 1
for last; do :; done
[ "$last" = update ] || cp "$GUEST/$last" "$GUEST/bin"`)
		n.expectSuccess(n.start(balancer(t, false)))
		if !n.Has("bin/haproxy") || !n.Has("bin/keepalived") || !strings.Contains(n.Read("root"+haproxy.ConfigFile), "10.20.0.20:6443") {
			t.Errorf("%s: a package or its configuration is missing after %q", manager, n.Calls(""))
		}
	}
}

func TestABalancerOfARunningClusterReachesTheAPIBeforeItMayHoldTheAddress(t *testing.T) {
	n := newBalancer(t)
	n.expectSuccess(n.start(balancer(t, true)))
	n.expectCalls([]string{
		"systemctl disable --now --quiet kubelet", "haproxy -c", "systemctl restart haproxy", "curl", startKeepalived,
	}, "kubeadm")
	if calls := n.Calls("curl"); len(calls) != 1 || !strings.HasSuffix(calls[0], "kubernetes:443:127.0.0.1 https://kubernetes:443/readyz") {
		t.Errorf("it must ask through its own HAProxy, and asked %q", calls)
	}
	n.expectCalls([]string{"ip -o address show to 10.20.0.24"})
}

func TestTheFirstBalancersWaitForNoAPI(t *testing.T) {
	n := newBalancer(t)
	n.expectSuccess(n.start(balancer(t, false)))
	n.expectCalls([]string{"systemctl restart haproxy", startKeepalived}, "curl")
}

func TestABalancerThatCannotServeNeverStartsKeepalived(t *testing.T) {
	for program, want := range map[string]string{"curl": "HAProxy reaches no API server", "haproxy": "it failed"} {
		n := newBalancer(t)
		n.Fake(program, "echo it failed; exit 1")
		n.expectFailure(n.start(balancer(t, true)), want)
		n.expectCalls(nil, startKeepalived, "systemctl enable --quiet keepalived")
		// A package may have enabled the unit, which a reboot would start.
		if n.Has("root/etc/keepalived/slipway-interface.conf") {
			t.Errorf("after %s failed, keepalived has an interface", program)
		}
	}
}

func TestABalancerGetsNoKey(t *testing.T) {
	own, before, after := unpack(t, balancer(t, true))
	for name, f := range own {
		if bytes.Contains(f.data, []byte("PRIVATE KEY")) {
			t.Errorf("%s holds a key", name)
		}
	}
	want := []string{
		"address", "after.tar", "before.tar", "etc/haproxy/haproxy.cfg", "etc/haproxy/kubernetes-ca.crt", "etc/keepalived/keepalived.conf",
		"etc/keepalived/slipway-check", "etc/systemd/system/keepalived.service.d/slipway.conf", "proof", "run",
	}
	maps.Copy(own, before)
	maps.Copy(own, after)
	if got := slices.Sorted(maps.Keys(own)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
