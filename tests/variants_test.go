package tests

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/netip"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

// TestPlainDHCPExternal takes every road that local does not: unsealed delivery where vCenter hides what
// guests write, addresses from DHCP, and a load balancer of the user's on another port.
func TestPlainDHCPExternal(t *testing.T) {
	s := newStack(t, "plain", 1, 1)
	s.Bootstrap.Delivery = spec.DeliveryPlain
	s.Network.Addresses, s.Network.LeasesReserved = nil, true
	s.Endpoint = spec.Endpoint{Type: spec.EndpointExternal, Host: siteAddress, Port: 8443}
	lab(t, "vcenter", "hide-guest-keys", "on")
	t.Cleanup(func() { lab(t, "vcenter", "hide-guest-keys", "off") })
	var backend string
	balance(t, s.Endpoint.HostPort(), func() string {
		if backend == "" {
			backend = findBackend(t.Context())
		}
		return backend
	})

	if out := s.up(t); !strings.Contains(out, "warning: bootstrap.delivery") {
		t.Errorf("there is no warning about plain delivery:\n%s", out)
	}
	s.mustBeWhole(t)
	for _, node := range s.outputs(t).Nodes {
		if netip.MustParseAddr(node.Address).Less(netip.MustParseAddr("10.20.0.200")) {
			t.Errorf("%s has %s, which is no lease of the lab's", node.Name, node.Address)
		}
	}
	// This also proves that the search for secrets in guestinfo can find them.
	var payloads []string
	for _, name := range vmNames(t) {
		payloads = append(payloads, name+" guestinfo.slipway.payload")
	}
	mustEqual(t, "guestinfo with a secret", s.leaksInGuestinfo(t), payloads)
	s.mustNotLeakToOperator(t)
	s.mustBeSettled(t)
	s.destroy(t)
}

// balance forwards each connection to the backend that choose gives, once.
func balance(t *testing.T, address string, choose func() string) {
	listener, err := net.Listen("tcp", address)
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, listener.Close()) })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go forward(client, choose())
		}
	}()
}

// findBackend returns "" until the control plane has an address.
func findBackend(ctx context.Context) string {
	var all []vm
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

func forward(client net.Conn, backend string) {
	defer func() { _ = client.Close() }()
	server, err := net.DialTimeout("tcp", backend, time.Second)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}
