package planner

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/machine"
)

var (
	paused  = general(func(p *spec.WorkerPool) { p.Paused = true })
	resumed = general(func(p *spec.WorkerPool) { p.Paused = false })
	gpuPool = spectest.Pool("gpu", func(p *spec.WorkerPool) { p.Replicas = new(1) })
)

// wantPlan compares the slots that get a new machine, and what is held back with its cause.
func (w *world) wantPlan(made string, held ...string) Plan {
	w.t.Helper()
	plan := w.plan()
	var got []string
	for _, h := range plan.Forecast.Held {
		got = append(got, strings.ReplaceAll(fmt.Sprintf("%s %s %v", h.Cause, h.Action, h.Nodes), "prod-", ""))
	}
	slices.Sort(got)
	if newMachines(plan) != made || !slices.Equal(got, held) {
		w.t.Errorf("got %q, and held %q\nwant %q, and held %q", newMachines(plan), got, made, held)
	}
	return plan
}

func TestALimitTakesARollOneMachineAtATime(t *testing.T) {
	w := running(t, gpuPool)
	w.edit(newTemplate)
	w.Scope.Replacements = new(1)
	first := w.wantPlan("cp-0", "limit replace [cp-1-g1 cp-2-g1]", "limit replace [general-0-g1 general-1-g1]", "limit replace [gpu-0-g1]")
	if got := w.Departing(first); len(got) != 1 {
		t.Errorf("%v go", got)
	}
	var order []string
	for range 7 {
		plan := w.plan()
		order = append(order, newMachines(plan))
		w.apply(plan)
	}
	if got := strings.Join(order, ","); got != "cp-0,cp-1,cp-2,general-0,general-1,gpu-0," || w.Last.Held != nil {
		t.Errorf("got %s, and %v is left", got, w.Last.Held)
	}
}

func TestAfterACanary(t *testing.T) {
	canary := func() *world {
		w := running(t, workers(3))
		w.edit(biggerWorkers)
		w.Scope.Replacements = new(1)
		w.apply(w.wantPlan("general-0", "limit replace [general-1-g1 general-2-g1]"))
		w.Scope = Scope{}
		return w
	}
	canary().wantPlan("general-1 general-2")

	w := canary()
	w.edit(smallerWorkers)
	w.wantPlan("general-0")

	w = canary()
	w.edit(paused)
	if plan := w.wantPlan("", "paused replace [general-1-g1 general-2-g1]"); !plan.SameMachines(w.Last) || w.NeedsHealth() {
		t.Errorf("a pause leaves something to do: %+v", plan)
	}
	w.edit(resumed)
	w.wantPlan("general-1 general-2")
}

func TestWhatCannotWaitUsesTheLimitFirst(t *testing.T) {
	for name, test := range map[string]struct {
		damage func(*world)
		made   string
	}{
		"a join under way":                    {func(w *world) { w.begin("general", 1, machine.Joining) }, ""},
		"a failed join":                       {func(w *world) { w.begin("general", 1, machine.Failed) }, "general-1"},
		"a lost VM":                           {func(w *world) { w.lose("prod-general-1-g1") }, "general-1"},
		"a named machine":                     {func(w *world) { w.edit(replace("prod-general-1-g1")) }, "general-1"},
		"a node that is NotReady":             {func(w *world) { w.kill(time.Minute, "prod-general-1-g1") }, "general-1"},
		"a join whose predecessor went first": {func(w *world) { w.edit(limits(0, 1)); w.begin("general", 1, machine.Joining) }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := running(t)
			w.edit(biggerWorkers)
			test.damage(w)
			w.Scope.Replacements = new(1)
			if plan := w.wantPlan(test.made, "limit replace [general-0-g1]"); plan.Forecast.Replacements.Total != 1 {
				t.Errorf("got %+v", plan.Forecast.Replacements)
			}
		})
	}
}

func TestALimitDoesNotCountNewSlots(t *testing.T) {
	w := running(t)
	w.edit(biggerWorkers, workers(3))
	w.Scope.Replacements = new(1)
	w.wantPlan("general-0 general-2", "limit replace [general-1-g1]")
}

func TestAPausedPoolScalesAndHeals(t *testing.T) {
	w := running(t, workers(4), remediate)
	w.edit(paused, biggerWorkers, workers(5), replace("prod-general-0-g1"))
	w.kill(time.Hour, "prod-general-1-g1")
	w.lose("prod-general-2-g1")
	plan := w.wantPlan("general-0 general-1 general-2 general-4", "paused replace [general-3-g1]")
	for _, change := range plan.Forecast.Changes {
		if change.Node == "prod-general-0-g2" && !strings.HasPrefix(change.Reason, "replace names it; also, workerPools.general.cpus changed") {
			t.Errorf("the reason is %q", change.Reason)
		}
	}
}

func TestAPauseTakesBackACanaryThatDoesNotServe(t *testing.T) {
	for _, phase := range []machine.Phase{machine.Joining, machine.Failed} {
		w := running(t)
		w.edit(biggerWorkers)
		w.begin("general", 0, phase)
		w.edit(paused)
		w.wantChanges("1 remove  [prod-general-0-g2]: the replacement of prod-general-0-g1 is taken back")
		w.wantPlan("", "paused replace [general-0-g1 general-1-g1]")
	}
}

func TestOnlyTheNamedPoolsChange(t *testing.T) {
	w := running(t, gpuPool, spectest.Pool("old", func(*spec.WorkerPool) {}))
	w.edit(newTemplate, workers(3), func(c *spec.Cluster) { delete(c.WorkerPools, "old") })
	w.Scope.Pools = []string{"gpu"}
	w.Cluster = w.Cluster.WithSlots(ChooseSlots(SlotInput{Cluster: w.Cluster, Last: w.Last, VMs: w.VMs, Pools: w.Scope.Pools}))
	plan := w.wantPlan("gpu-0", "otherPool add []", "otherPool remove [old-0-g1]", "otherPool replace [cp-0-g1 cp-1-g1 cp-2-g1]",
		"otherPool replace [general-0-g1 general-1-g1]")
	if got := plan.Forecast.Retired(); !slices.Equal(got, []string{"prod-gpu-0-g1"}) || plan.WorkersWait {
		t.Errorf("%v go", got)
	}
	// The sites of the others stay those of the old template.
	if !maps.Equal(plan.Shapes["general"], w.Last.Shapes["general"]) || plan.Shapes["gpu"]["image.template"] != "ubuntu+" {
		t.Errorf("the shapes are %v", plan.Shapes)
	}
	w.edit(controlPlanes(1))
	w.expectRefusal(spec.Problem{Field: "controlPlane.replicas", Message: "--pool leaves that out", Remedy: "add --pool cp"})
}

func TestNoWorkerGetsAheadOfAHeldAPIServer(t *testing.T) {
	w := running(t, version("v1.33.2"))
	w.edit(version("v1.34.1"))
	w.Scope.Pools = []string{"general"}
	w.expectRefusal(spec.Problem{Field: "kubernetesVersion", Message: "newer than the API server on prod-cp-0-g1", Remedy: "add --pool cp"})

	w.Scope = Scope{Replacements: new(2)}
	w.apply(w.plan())
	if got := w.Last.OldestAPIServer.String(); got != "v1.33.2" {
		t.Errorf("the add-ons would follow %s", got)
	}
	w.Scope.Replacements = new(0)
	w.edit(workers(3))
	w.expectRefusal(spec.Problem{Field: "kubernetesVersion", Message: "newer than the API server on prod-cp-2-g1", Remedy: "raise --nodes"})

	w.Scope.Replacements = new(1)
	if plan := w.wantPlan("cp-2 general-2", "limit replace [general-0-g1 general-1-g1]"); !plan.WorkersWait || !plan.OldestAPIServer.IsZero() {
		t.Errorf("got %+v", plan)
	}
	w.edit(version("v1.35.0"), workers(2))
	w.expectRefusal(spec.Problem{Field: "kubernetesVersion", Message: "skips a minor version", Remedy: "finish an upgrade to 1.34"})
}

func TestAPausedPoolIsNotLeftTooFarBehind(t *testing.T) {
	w := running(t, version("v1.31.1"), paused)
	for _, next := range []string{"v1.32.1", "v1.33.1", "v1.34.1"} {
		w.edit(version(next))
		w.apply(w.wantPlan("cp-0 cp-1 cp-2", "paused replace [general-0-g1 general-1-g1]"))
	}
	w.edit(version("v1.35.0"))
	w.expectRefusal(spec.Problem{Field: "kubernetesVersion", Message: "too far behind", Remedy: "general"})
}

func TestAnAddedPoolMindsEachAPIServer(t *testing.T) {
	w := running(t, version("v1.33.2"), func(c *spec.Cluster) {
		c.Endpoint, c.CNI = spec.Endpoint{}, spec.CNI{}
		c.ControlPlane = spec.ControlPlane{External: &spec.External{Stack: "owner"}}
	})
	w.edit(version("v1.34.1"))
	w.Health.Version = spec.MustVersion("v1.33.2")
	w.Scope.Replacements = new(0)
	w.wantPlan("", "limit replace [general-0-g1 general-1-g1]")

	w.Scope.Replacements = new(1)
	w.expectRefusal(spec.Problem{Field: "kubernetesVersion", Message: "newer than the external control plane's"})
	w.Health.Nodes["theirs"] = machine.Node{ControlPlane: true, Ready: true, Foreign: true, Version: w.Health.Version}
	w.Health.Version = spec.MustVersion("v1.34.1")
	w.expectRefusal(spec.Problem{Field: "kubernetesVersion", Message: "newer than the API server on theirs", Remedy: "finish"})
}

func TestTheBlockHasEveryControlPlaneWhileTheyMove(t *testing.T) {
	w := balanced(t)
	w.edit(func(c *spec.Cluster) { c.ControlPlane.Network.Addresses = hosts(60, 69) })
	w.Scope.Pools = []string{"general"}
	if plan := w.plan(); newMachines(plan) != "" || !slices.Contains(plan.ControlPlaneBlock, w.vm("prod-cp-0-g1").Mark.Address) {
		t.Errorf("got %q, and the block %v", newMachines(plan), plan.ControlPlaneBlock)
	}
	w.Scope = Scope{Replacements: new(1)}
	// The balancers are replaced once, with backends that hold for the whole move.
	for _, want := range []string{"cp-0 lb-0 lb-1", "cp-1", "cp-2", ""} {
		plan := w.plan()
		if got := newMachines(plan); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		w.apply(plan)
		for _, entry := range plan.Pools[spec.BalancerPool] {
			if entry.New {
				w.vm(entry.Name).Mark.Backends = plan.Backends
			}
			delete(w.Health.Nodes, entry.Name)
		}
		for _, entry := range plan.Pools[spec.ControlPlanePool] {
			if !slices.Contains(plan.ControlPlaneBlock, entry.Address) {
				t.Errorf("the block %v lacks %s", plan.ControlPlaneBlock, entry.Name)
			}
		}
	}
	if got := len(w.Last.ControlPlaneBlock); got != 4 {
		t.Errorf("the block ends with %d addresses", got)
	}
}
