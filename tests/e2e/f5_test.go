package e2e

import (
	"bytes"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/f5/f5test"
	"github.com/slipway/slipway/tests/harness"
)

// TestSoakF5 serves real nodes through whatever members the declaration has, in turn and with no health check.
func TestSoakF5(t *testing.T) {
	s := harness.SoakStack(t, "bigip", 1, 0)
	const tenant, neighbour = "slipway-bigip", "shop"
	device := f5test.Start(t)
	device.SetDelay(3 * time.Second)
	device.AddTenant(neighbour)
	untouched := device.Tenant(neighbour)
	s.Endpoint = spec.Endpoint{Type: spec.EndpointF5, Host: harness.SiteAddress, Port: 9443, F5: new(device.Settings())}
	turn := 0
	harness.Balance(t, s.Endpoint.HostPort(), func() string {
		members := device.Members(tenant)
		turn++
		if len(members) == 0 {
			return ""
		}
		return members[turn%len(members)].String()
	})

	s.MustRefuse(t, func() { s.Endpoint.F5.Tenant = neighbour }, harness.UpArgs(), "endpoint.f5.tenant")
	s.Pulumi(t, "up", "--yes")
	s.MustBeSettled(t)
	rollWithoutAFailure(t, s)
	if members, node := device.Members(tenant), s.Outputs(t).Nodes[0]; len(members) != 1 || members[0].Addr().String() != node.Address {
		t.Errorf("the members are %v, and the node has %s", members, node.Address)
	}
	if password := []byte(s.Endpoint.F5.Password); bytes.Contains(s.Export(t), password) || bytes.Contains(s.Log.Bytes(), password) {
		t.Error("the password is readable in the state or the log")
	}
	s.Destroy(t)
	harness.MustEqual(t, "tenants", device.Tenants(), []string{neighbour})
	if !bytes.Equal(device.Tenant(neighbour), untouched) {
		t.Error("the neighbour has changed")
	}
}
