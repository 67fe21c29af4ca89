package e2e

import (
	"net/netip"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/tests/harness"
)

// TestSoakIPv6Only has no IPv4 address on any node. The worker boots by Ignition.
func TestSoakIPv6Only(t *testing.T) {
	s := harness.SoakStack(t, "six", 1, 1)
	v6 := racks[0].domain().Network.IPv6
	s.IPFamily, s.Endpoint = spec.FamilyIPv6, spec.Endpoint{Type: spec.EndpointKeepalived, Host: "fd00:20::10"}
	s.PodSubnet, s.ServiceSubnet = netip.MustParsePrefix("fd00:10:244::/56"), spec.Prefix{}
	s.Network = spec.Network{Name: s.Network.Name, Subnet: v6.Subnet, Gateway: v6.Gateway, Addresses: v6.Addresses}
	s.Network.DNS = []netip.Addr{netip.MustParseAddr("fd00:20::2")}
	s.EditPool(func(p *spec.WorkerPool) {
		p.Image = spec.Image{Template: "debian-ignition-kube", Format: spec.Ignition}
	})

	harness.Setup(t, "create", func(t *testing.T) {
		s.Up(t)
		s.MustBeWhole(t)
		var addresses []string
		for _, vm := range harness.VMs(t) {
			addresses = append(addresses, vm.Addresses...)
		}
		harness.MustEqual(t, "addresses", addresses, []string{"fd00:20::10", "fd00:20::100", "fd00:20::102"})
	})
	harness.Step(t, "a pod reaches a service on the other node", func(t *testing.T) {
		client := s.Client(t)
		if answer := harness.FetchFrom(t, client, "six-cp-0-g1", serveIPv6(t, client, "six-general-0-g1")); answer != "six\n" {
			t.Errorf("got %q", answer)
		}
	})
	s.Change(t, "the control plane rolls", func(t *testing.T) {
		s.Replace = []string{"six-cp-0-g1"}
		s.Up(t)
		s.MustBeWhole(t)
	})
	harness.Step(t, "a second preview is empty", s.MustBeSettled)
	harness.Step(t, "destroy", func(t *testing.T) { s.Destroy(t) })
}
