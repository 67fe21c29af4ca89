package planner

import (
	"net/netip"
	"runtime"
	"testing"

	"go4.org/netipx"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

func TestWhatAnUpdateWaitsFor(t *testing.T) {
	type flags struct{ needsHealth, initializing, workersWait bool }
	tests := map[string]struct {
		change func(*world)
		want   flags
	}{
		"no change":        {func(*world) {}, flags{}},
		"lost state":       {func(w *world) { w.Last = Plan{} }, flags{}},
		"a first creation": {func(w *world) { w.Input = Input{Cluster: w.Cluster} }, flags{initializing: true}},
		"more workers":     {func(w *world) { w.edit(workers(3)) }, flags{needsHealth: true}},
		"fewer workers":    {func(w *world) { w.edit(workers(0)) }, flags{needsHealth: true}},
		"remediation":      {func(w *world) { w.edit(remediate) }, flags{needsHealth: true}},
		"the first control plane is lost, and its successor joins": {func(w *world) { w.lose("prod-cp-0-g1") },
			flags{needsHealth: true, workersWait: true}},
		"an upgrade, in which no kubelet may outrun an API server": {func(w *world) { w.edit(version("v1.35.0")) },
			flags{needsHealth: true, workersWait: true}},
		"a restore, before which no worker can be drained": {func(w *world) {
			w.loseControlPlane()
			w.Cluster.Restore = &spec.Restore{Snapshot: "backup.db"}
		}, flags{initializing: true, workersWait: true}},
		"restore left set on a live cluster": {func(w *world) { w.Cluster.Restore = &spec.Restore{Snapshot: "backup.db"} }, flags{}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			w := running(t)
			test.change(w)
			plan := w.plan()
			if got := (flags{w.NeedsHealth(), plan.Initializing, plan.WorkersWait}); got != test.want {
				t.Errorf("got %+v, want %+v", got, test.want)
			}
		})
	}
}

func TestANameIsNeverUsedTwice(t *testing.T) {
	for name, remember := range map[string]func(*world){
		"the last plan":      func(w *world) { w.Last.Generation = 7 },
		"a VM of ours":       func(w *world) { w.Health, w.vm("prod-general-0-g1").Name.Generation = nil, 7 },
		"somebody else's VM": func(w *world) { w.Taken = []machine.Name{{Generation: 7}} },
	} {
		w := running(t)
		remember(w)
		w.edit(workers(3))
		if got := w.plan().Pools["general"][2].Name; got != "prod-general-2-g8" {
			t.Errorf("with generation 7 in %s: got %s", name, got)
		}
	}
}

func TestDHCPTakesNoAddresses(t *testing.T) {
	w := running(t, func(c *spec.Cluster) { c.Network.Addresses, c.Network.LeasesReserved = nil, true })
	w.edit(newTemplate)
	plan := w.plan()
	if cp := plan.Pools["cp"][0]; len(plan.ControlPlaneBlock) > 0 || !cp.New ||
		cp.Address.IsValid() || plan.Pools["general"][0].Address.IsValid() {
		t.Errorf("got %+v", plan)
	}
}

func TestThePoolWithFewestAddressesChoosesFirst(t *testing.T) {
	w := running(t, general(func(p *spec.WorkerPool) { p.Network.Addresses = hosts(20, 21) }))
	if got := w.Last.ControlPlaneBlock[0]; got != host(22) {
		t.Errorf("the control plane starts at %s", got)
	}
}

func TestAHugePoolCostsNothing(t *testing.T) {
	w := running(t, func(c *spec.Cluster) {
		c.PodSubnet, c.ServiceSubnet = netip.MustParsePrefix("172.20.0.0/16"), netip.MustParsePrefix("172.21.0.0/16")
		c.Endpoint = spec.Endpoint{Type: spec.EndpointExternal, Host: "api.example.test"}
		c.Network.Subnet = netip.MustParsePrefix("10.0.0.0/8")
		c.Network.Addresses = []spec.Range{netipx.RangeOfPrefix(c.Network.Subnet)}
	})
	if got := w.Last.ControlPlaneBlock[0]; got != netip.MustParseAddr("10.0.0.1") {
		t.Errorf("the first address is %s", got)
	}
	w.edit(newTemplate)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	w.plan()
	runtime.ReadMemStats(&after)
	// Even one bit for each address would take 2 MiB.
	if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 {
		t.Errorf("planning took %d bytes", used)
	}
}
