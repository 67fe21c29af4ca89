package tests

import (
	"bytes"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/f5/f5test"
)

// TestSoakF5 serves real nodes through whatever members the declaration has, in turn and with no health check.
func TestSoakF5(t *testing.T) {
	s := soakStack(t, "bigip", 1, 0)
	const tenant, neighbour = "slipway-bigip", "shop"
	device := f5test.Start(t)
	device.SetDelay(3 * time.Second)
	device.AddTenant(neighbour)
	untouched := device.Tenant(neighbour)
	s.Endpoint = spec.Endpoint{Type: spec.EndpointF5, Host: siteAddress, Port: 9443, F5: new(device.Settings())}
	turn := 0
	balance(t, s.Endpoint.HostPort(), func() string {
		members := device.Members(tenant)
		if turn++; len(members) == 0 {
			return ""
		}
		return members[turn%len(members)].String()
	})

	s.refuses(t, func() { s.Endpoint.F5.Tenant = neighbour }, upArgs(), "endpoint.f5.tenant")
	s.must(t, "up", "--yes")
	s.mustBeSettled(t)
	s.rollWithoutAFailure(t)
	if members, node := device.Members(tenant), s.outputs(t).Nodes[0]; len(members) != 1 || members[0].Addr().String() != node.Address {
		t.Errorf("the members are %v, and the node has %s", members, node.Address)
	}
	if password := []byte(s.Endpoint.F5.Password); bytes.Contains(s.export(t), password) || bytes.Contains(s.log.Bytes(), password) {
		t.Error("the password is readable in the state or the log")
	}
	s.destroy(t)
	mustEqual(t, "tenants", device.Tenants(), []string{neighbour})
	if !bytes.Equal(device.Tenant(neighbour), untouched) {
		t.Error("the neighbour has changed")
	}
}
