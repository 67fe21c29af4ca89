package keepalived

import (
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/guest/guesttest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/endpoint/base"
	"github.com/slipway/slipway/internal/testutil/golden"
	"github.com/slipway/slipway/internal/testutil/must"
)

const node = "prod-cp-0-g1"

func keepalived(t *testing.T) spec.Endpoint {
	t.Helper()
	return spectest.Cluster(t, func(c *spec.Cluster) { c.Endpoint.Type = spec.EndpointKeepalived }).Endpoint
}

func configFor(t *testing.T, endpoint spec.Endpoint, host byte) []byte {
	t.Helper()
	config, err := render(endpoint, node, netip.AddrFrom4([4]byte{10, 20, 0, host}))
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestKeepalivedConfig(t *testing.T) {
	golden.Check(t, "keepalived.conf", configFor(t, keepalived(t), 20))
}

func TestKeepalivedTakesOnlyAnAddress(t *testing.T) {
	endpoint := keepalived(t)
	endpoint.Host += "\n}"
	if config, err := render(endpoint, node, netip.MustParseAddr("10.20.0.20")); err == nil {
		t.Errorf("got\n%s", config)
	}
}

// VRRP keeps the priorities 0 and 255 for itself.
func TestPrioritiesAreValidAndNeighboursAreFarApart(t *testing.T) {
	endpoint, pattern := keepalived(t), regexp.MustCompile(`priority (\d+)`)
	var priorities []int
	for host := range 256 {
		priority, err := strconv.Atoi(string(pattern.FindSubmatch(configFor(t, endpoint, byte(host)))[1]))
		if err != nil || priority < 1 || priority > 254 {
			t.Fatalf(".%d has the priority %d, %v", host, priority, err)
		}
		for _, other := range priorities[max(0, host-3):] {
			if max(priority-other, other-priority) < 40 {
				t.Errorf(".%d has %d, and a neighbour %d", host, priority, other)
			}
		}
		priorities = append(priorities, priority)
	}
}

func TestWhoMayHoldTheAddress(t *testing.T) {
	annotated := `echo '{"metadata":{"annotations":{"` + base.LeavingAnnotation + `":"true"}}}'`
	tests := map[string]struct {
		readyz, node string
		may          bool
	}{
		"ready":                    {"echo ok", "echo '{}'", true},
		"listening, but not ready": {"exit 22", "echo '{}'", false},
		"leaving":                  {"echo ok", annotated, false},
		"not registered yet":       {"echo ok", "exit 22", true},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			g := guesttest.New(t)
			g.Write("check", string(nodeCheck))
			g.Fake("curl", `case "$*" in */readyz) `+test.readyz+" ;; */api/v1/nodes/"+node+") "+test.node+" ;; *) exit 1 ;; esac")
			if output, err := g.Start("check", node).Wait(); (err == nil) != test.may {
				t.Errorf("got %v after %q\n%s", err, g.Calls("curl"), output)
			}
		})
	}
}

func TestAnIPv6AddressIsHeldAlone(t *testing.T) {
	config, err := render(spec.Endpoint{Host: "fd00:20::10"}, node, netip.MustParseAddr("fd00:20::100"))
	must.Succeed(t, err)
	if !strings.Contains(string(config), " fd00:20::10/128\n") {
		t.Errorf("got\n%s", config)
	}
}
