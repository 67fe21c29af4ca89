// Package spectest gives tests a valid cluster to start from.
package spectest

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"testing"

	"go4.org/netipx"

	"github.com/slipway/slipway/internal/config/spec"
)

const base = `{
	"name": "prod",
	"kubernetesVersion": "v1.34.3",
	"placement": {"datacenter": "dc1", "cluster": "rack1", "datastore": "ds1", "folder": "kubernetes"},
	"image": {"template": "ubuntu"},
	"network": {
		"name": "apps", "subnet": "10.20.0.0/24", "gateway": "10.20.0.1",
		"dns": ["10.20.0.2"], "addresses": ["10.20.0.20-10.20.0.49"]
	},
	"endpoint": {"host": "10.20.0.10"},
	"controlPlane": {"replicas": 3},
	"workerPools": {"general": {"replicas": 2}}
}`

// Cluster returns "prod": three control planes and a pool "general" of two, on 10.20.0.20-49 behind kube-vip.
// The edits see it with its defaults. The result is loaded again, so it is valid or the test fails.
func Cluster(t testing.TB, edits ...func(*spec.Cluster)) spec.Cluster {
	t.Helper()
	c := load(t, []byte(base))
	for _, edit := range edits {
		edit(&c)
	}
	edited, err := json.Marshal(c)
	if err != nil {
		t.Fatal(err)
	}
	return load(t, edited)
}

// Pool is an edit of one worker pool, which it adds if there is none of that name.
func Pool(name string, edit func(*spec.WorkerPool)) func(*spec.Cluster) {
	return func(c *spec.Cluster) {
		pool := c.WorkerPools[name]
		edit(&pool)
		c.WorkerPools[name] = pool
	}
}

// Racks is an edit that adds the failure domains a, b and c of the region north, on 10.21, 10.22 and 10.23.0.20-49.
// The endpoint becomes external, since no virtual address can move between them.
func Racks(c *spec.Cluster) {
	c.Endpoint.Type = spec.EndpointExternal
	for i, name := range []string{"a", "b", "c"} {
		host := func(n byte) netip.Addr { return netip.AddrFrom4([4]byte{10, byte(21 + i), 0, n}) }
		c.FailureDomains = append(c.FailureDomains, spec.FailureDomain{
			Name: name, Region: "north",
			Placement: spec.Placement{Cluster: "rack-" + name, Datastore: fmt.Sprintf("ds%d", i+1)},
			Network: spec.Network{
				Name: "apps-" + name, Subnet: netip.PrefixFrom(host(0), 24), Gateway: host(1), Addresses: []spec.Range{netipx.IPRangeFrom(host(20), host(49))},
			},
		})
	}
}

// DualStack is an edit that adds IPv6, with the nodes on fd00:20::100-1ff.
func DualStack(c *spec.Cluster) {
	c.IPv6 = &spec.DualStack{}
	c.Network.IPv6 = spec.IPv6{
		Subnet: netip.MustParsePrefix("fd00:20::/64"), Gateway: netip.MustParseAddr("fe80::1"),
		Addresses: []spec.Range{netipx.MustParseIPRange("fd00:20::100-fd00:20::1ff")},
	}
}

// IPv6Only is an edit that takes IPv4 away, with the nodes on fd00:20::100-1ff and the endpoint at fd00:20::10.
func IPv6Only(c *spec.Cluster) {
	DualStack(c)
	v6 := c.Network.IPv6
	c.IPFamily, c.IPv6, c.PodSubnet, c.ServiceSubnet, c.Endpoint.Host = spec.FamilyIPv6, nil, spec.Prefix{}, spec.Prefix{}, "fd00:20::10"
	c.Network = spec.Network{Name: c.Network.Name, Subnet: v6.Subnet, Gateway: v6.Gateway, Addresses: v6.Addresses, DNS: []spec.Address{netip.MustParseAddr("fd00:20::2")}}
}

// Storage is a second network, with the addresses 10.29.0.20-49.
func Storage() spec.ExtraNetwork {
	return spec.ExtraNetwork{Name: "storage", Subnet: netip.MustParsePrefix("10.29.0.0/24"), Addresses: []spec.Range{netipx.MustParseIPRange("10.29.0.20-10.29.0.49")}}
}

func load(t testing.TB, data []byte) spec.Cluster {
	t.Helper()
	c, err := spec.Load(data)
	if err != nil {
		t.Fatalf("the test's cluster is not valid: %v", err)
	}
	return c
}
