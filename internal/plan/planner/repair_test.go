package planner

import (
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

func (w *world) repairing() *world {
	w.KeepHealthy, w.Scope = true, Scope{Repair: true}
	return w
}

func TestARepairReplacesWhatIsBrokenByDefault(t *testing.T) {
	for name, test := range map[string]struct {
		damage func(*world)
		made   string
	}{
		"nothing":                 {func(*world) {}, ""},
		"NotReady for 9 minutes":  {func(w *world) { w.kill(9*time.Minute, "prod-general-0-g1") }, ""},
		"NotReady for 10 minutes": {func(w *world) { w.kill(10*time.Minute, "prod-general-0-g1") }, "general-0"},
		"a lost VM":               {func(w *world) { w.lose("prod-cp-1-g1") }, "cp-1"},
		"a failed join":           {func(w *world) { w.vm("prod-general-1-g1").Status.Phase = machine.Failed }, "general-1"},
		"no member of etcd":       {func(w *world) { w.Health.Members = w.Health.Members[:2] }, "cp-2"},
		"a balancer that is off":  {func(w *world) { w.vm("prod-lb-1-g1").PoweredOn = false }, "lb-1"},
		"a balancer that was stopped": {func(w *world) {
			w.vm("prod-lb-1-g1").PoweredOn, w.vm("prod-lb-1-g1").Stopped = false, true
		}, ""},
		"one that is not named": {func(w *world) {
			w.kill(time.Hour, "prod-general-0-g1")
			w.Scope.Only = &override.Only{}
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := balanced(t).repairing()
			test.damage(w)
			w.wantPlan(test.made)
		})
	}
}

func TestARepairStopsWhenManyFailOrVanish(t *testing.T) {
	const field = "remediation.maxUnhealthy"
	w := running(t).repairing()
	w.kill(time.Hour, "prod-general-0-g1", "prod-general-1-g1")
	w.expectRefusal(spec.Problem{Field: field, Message: "2 nodes are NotReady at once", Remedy: "slipway repair NODE"})
	w.lose("prod-general-0-g1")
	w.expectRefusal(spec.Problem{Field: field, Message: "NotReady or without a VM", Remedy: "slipway up"})
	w.lose("prod-general-1-g1")
	w.expectRefusal(spec.Problem{Field: field, Message: "NotReady or without a VM", Remedy: "slipway up"})
	w.KeepHealthy, w.Scope = false, Scope{}
	w.wantPlan("general-0 general-1")
}

func TestSlotsThatNeverHadAVMAreNoFailures(t *testing.T) {
	w := running(t)
	w.edit(workers(5))
	w.Last = w.plan()
	w.repairing().wantPlan("general-2 general-3 general-4")
}

func TestARepairLeavesARollWhereItIs(t *testing.T) {
	w := running(t, workers(3))
	w.edit(biggerWorkers)
	w.Scope.Replacements = new(1)
	w.apply(w.plan())
	if plan := w.repairing().wantPlan("", "keepsHealthy replace [general-1-g1 general-2-g1]"); !plan.SameMachines(w.Last) {
		t.Errorf("the plan changes: %+v", plan)
	}
	w.kill(time.Hour, "prod-general-2-g1")
	w.wantPlan("general-2", "keepsHealthy replace [general-1-g1]")
}

func TestARepairBeginsNoUpgrade(t *testing.T) {
	for field, upgrade := range map[string]edit{
		"kubernetesVersion": version("v1.34.4"),
		spec.EtcdTagField:   func(c *spec.Cluster) { c.ControlPlane.EtcdImageTag = "3.6.11-0" },
	} {
		w := running(t)
		w.edit(upgrade)
		w.lose("prod-cp-1-g1")
		w.repairing().expectRefusal(spec.Problem{Field: field, Message: "would be rebuilt", Remedy: "run `slipway up`"})
	}
}

func TestARenewalLeavesAControlPlaneThatLagsBehindTheSettings(t *testing.T) {
	w := running(t).repairing()
	w.vm("prod-cp-1-g1").Status.CertificateExpiry = w.Now.Add(time.Hour)
	w.wantPlan("", "keepsHealthy replace [cp-1-g1]")
	w.Scope.Renew = true
	w.wantPlan("cp-1")
	w.edit(func(c *spec.Cluster) { c.ControlPlane.CPUs++ })
	w.wantPlan("", "keepsHealthy replace [cp-0-g1 cp-1-g1 cp-2-g1]")
}

func TestARepairWhoseNewNodeIsNotReadyCanBeTriedAgain(t *testing.T) {
	w := running(t).repairing()
	w.kill(time.Hour, "prod-general-0-g1")
	w.Last = w.wantPlan("general-0")
	pool, _ := w.Cluster.Pool("general")
	successor := w.build(pool, w.Last.Pools["general"][0])
	successor.Status.Unverified = true
	w.VMs = append(w.VMs, successor)
	w.kill(time.Hour, successor.Name.String())
	w.wantPlan("general-0")
}

func TestARepairRebuildsAnyNumberOfVMsThatItIsToldAreGone(t *testing.T) {
	w := running(t).repairing()
	w.Cluster.Replace = []string{"prod-general-0-g1", "prod-general-1-g1"}
	w.lose(w.Cluster.Replace...)
	w.wantPlan("general-0 general-1")
}
