package e2e

import (
	"context"
	"encoding/json"
	"net"
	"net/netip"
	"os/exec"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/tests/harness"
)

// TestPlainDHCPExternal takes every road that local does not: unsealed delivery where vCenter hides what
// guests write, addresses from DHCP, and a load balancer of the user's on another port.
func TestPlainDHCPExternal(t *testing.T) {
	s := harness.NewStack(t, "plain", 1, 1)
	s.Bootstrap.Delivery = spec.DeliveryPlain
	s.Network.Addresses, s.Network.LeasesReserved = nil, true
	s.Endpoint = spec.Endpoint{Type: spec.EndpointExternal, Host: harness.SiteAddress, Port: 8443}
	harness.Lab(t, "vcenter", "hide-guest-keys", "on")
	t.Cleanup(func() { harness.Lab(t, "vcenter", "hide-guest-keys", "off") })
	var backend string
	harness.Balance(t, s.Endpoint.HostPort(), func() string {
		if backend == "" {
			backend = findBackend(t.Context())
		}
		return backend
	})

	if out := s.Up(t); !strings.Contains(out, "warning: bootstrap.delivery") {
		t.Errorf("there is no warning about plain delivery:\n%s", out)
	}
	s.MustBeWhole(t)
	for _, node := range s.Outputs(t).Nodes {
		if netip.MustParseAddr(node.Address).Less(netip.MustParseAddr("10.20.0.200")) {
			t.Errorf("%s has %s, which is no lease of the lab's", node.Name, node.Address)
		}
	}
	// This also proves that the search for secrets in guestinfo can find them.
	var payloads []string
	for _, name := range harness.VMNames(t) {
		payloads = append(payloads, name+" guestinfo.slipway.payload")
	}
	harness.MustEqual(t, "guestinfo with a secret", s.LeaksInGuestinfo(t), payloads)
	s.MustNotLeakToOperator(t)
	s.MustBeSettled(t)
	s.Destroy(t)
}

// findBackend returns "" until the control plane has an address.
func findBackend(ctx context.Context) string {
	var all []harness.VM
	out, err := exec.CommandContext(ctx, "lab", "vms", "--json").Output()
	if err != nil || json.Unmarshal(out, &all) != nil {
		return ""
	}
	for _, vm := range all {
		if strings.Contains(vm.Name, "-cp-") && len(vm.Addresses) > 0 {
			return net.JoinHostPort(vm.Addresses[0], "6443")
		}
	}
	return ""
}
