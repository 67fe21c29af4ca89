package planner

import (
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// balanced is running behind HAProxy, whose VMs list their backends and are no nodes.
func balanced(t *testing.T, edits ...edit) *world {
	t.Helper()
	w := running(t, append(edits, func(c *spec.Cluster) { c.Endpoint.Type, c.Endpoint.KubeVIP = spec.EndpointHAProxy, nil })...)
	for _, entry := range w.Last.Pools[spec.BalancerPool] {
		w.vm(entry.Name).Mark.Backends = w.Last.Backends
		delete(w.Health.Nodes, entry.Name)
	}
	return w
}

// newMachines lists the slots that get one.
func newMachines(plan Plan) string {
	var slots []string
	for _, pool := range slices.Sorted(maps.Keys(plan.Pools)) {
		for _, entry := range plan.Pools[pool] {
			if entry.New {
				slots = append(slots, entry.Name[len("prod-"):strings.LastIndex(entry.Name, "-")])
			}
		}
	}
	return strings.Join(slots, " ")
}

func TestWhatRollsABalancer(t *testing.T) {
	for name, test := range map[string]struct {
		change      func(*world)
		want        string
		needsHealth bool
	}{
		"nothing":                {func(*world) {}, "", false},
		"remediation":            {func(w *world) { w.edit(remediate) }, "", true},
		"an upgrade":             {func(w *world) { w.edit(version("v1.35.0")) }, "cp-0 cp-1 cp-2 general-0 general-1", true},
		"a larger control plane": {func(w *world) { w.edit(controlPlanes(5)) }, "cp-3 cp-4 lb-0 lb-1", true},
		"a smaller one":          {func(w *world) { w.edit(controlPlanes(1)) }, "", true},
		"its own size":           {func(w *world) { w.edit(func(c *spec.Cluster) { c.Endpoint.HAProxy.CPUs++ }) }, "lb-0 lb-1", false},
		"the loss of both":       {func(w *world) { w.lose("prod-lb-0-g1", "prod-lb-1-g1"); w.Health = nil }, "lb-0 lb-1", false},
	} {
		w := balanced(t)
		test.change(w)
		plan := w.plan()
		if got := newMachines(plan); got != test.want || w.NeedsHealth() != test.needsHealth {
			t.Errorf("%s makes %q, and needs the cluster's health: %t", name, got, w.NeedsHealth())
		}
		for _, entry := range plan.Pools[spec.ControlPlanePool] {
			if !slices.Contains(plan.Backends, entry.Address) {
				t.Errorf("%s: %s is not among %v", name, entry.Address, plan.Backends)
			}
		}
	}
}

func TestBalancersRollOneAtATimeAndADeadOneFirst(t *testing.T) {
	w := balanced(t)
	w.edit(func(c *spec.Cluster) { c.Endpoint.HAProxy.CPUs++ })
	w.vm("prod-lb-1-g1").PoweredOn = false
	got := w.plan().Pools[spec.BalancerPool]
	if !slices.Equal(got[0].After, []int{1}) || len(got[1].After)+len(got[0].Clear)+len(got[1].Clear) > 0 {
		t.Errorf("got %+v", got)
	}
}

// With fewer addresses than the control plane they would otherwise choose first, before it has a block.
func TestBalancersWithAddressesOfTheirOwnStillListTheBlock(t *testing.T) {
	plan := balanced(t, func(c *spec.Cluster) {
		c.Endpoint.HAProxy = &spec.HAProxy{Network: spec.Network{Addresses: hosts(60, 62)}}
	}).Last
	if want := []netip.Addr{host(20), host(21), host(22), host(23)}; !slices.Equal(plan.Backends, want) {
		t.Errorf("got %v, want %v", plan.Backends, want)
	}
}

func TestBalancersAloneAreNoLostCluster(t *testing.T) {
	w := balanced(t, workers(0))
	w.loseControlPlane()
	if plan := w.plan(); !plan.Initializing || newMachines(plan) != "cp-0 cp-1 cp-2" {
		t.Errorf("got %+v", plan)
	}
}

func hostedAt(t *testing.T, server string, edits ...edit) *world {
	t.Helper()
	w := running(t, append(edits, func(c *spec.Cluster) {
		c.Endpoint, c.ControlPlane = spec.Endpoint{}, spec.ControlPlane{External: &spec.External{Stack: "theirs"}}
	})...)
	w.Health.Version = spec.MustVersion(server)
	return w
}

func TestAnExternalControlPlaneIsNeverInitializedOrWaitedFor(t *testing.T) {
	w := hostedAt(t, "v1.34.0")
	first := w.Last
	w.edit(biggerWorkers)
	for _, plan := range []Plan{first, w.plan()} {
		if plan.Initializing || plan.WorkersWait || len(plan.ControlPlaneBlock) > 0 || newMachines(plan) != "general-0 general-1" {
			t.Errorf("got %+v", plan)
		}
	}
}

func TestSkewAgainstAnExternalControlPlane(t *testing.T) {
	hostedAt(t, "v1.37.0").expectRefusal()
	hostedAt(t, "v1.33.9", workers(0)).expectRefusal()
	hostedAt(t, "v1.33.9").expectRefusal(spec.Problem{
		Field:   "kubernetesVersion",
		Message: "newer than the external",
		Remedy:  "upgrade the control plane",
	})
	hostedAt(t, "v1.35.0", general(func(p *spec.WorkerPool) { p.KubernetesVersion, p.Image.Template = spec.MustVersion("v1.31.0"), "old" })).
		expectRefusal(spec.Problem{Field: "workerPools.general.kubernetesVersion", Message: "behind the external", Remedy: "1.32"})
}

func TestAnotherStacksNodesAreNeitherOursNorRenamedOver(t *testing.T) {
	w := hostedAt(t, "v1.34.0")
	w.Health.Nodes["prod-general-5-g7"] = machine.Node{Name: "prod-general-5-g7", Ready: true, Foreign: true}
	w.edit(remediate)
	w.kill(time.Hour, "prod-general-0-g1")
	if got := w.plan().Pools["general"][0].Name; got != "prod-general-0-g8" {
		t.Errorf("got %s", got)
	}
}
