package provider_test

import (
	"testing"
	"time"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func (w *world) markPower(text string, mark machine.Power) {
	w.t.Helper()
	clusterVMs := vcenter.New(w.Settings, false).ClusterVMs(w.cluster.Name, w.id)
	name, _ := machine.ParseName(w.cluster.Name, text)
	vm, _, err := clusterVMs.Get(w.ctx, name)
	must.Succeed(w.t, err)
	must.Succeed(w.t, clusterVMs.MarkPower(w.ctx, vm, mark))
}

func TestAStoppedClusterRefusesEveryChangeButItsDestroy(t *testing.T) {
	const first, second, refusal = "prod-general-0-g1", "prod-general-1-g1", "run `slipway start` first"
	w := newWorld(t)
	w.addMachine(first, machine.Cloned)
	w.addMachine(second, machine.Cloned)
	plan := func() error {
		_, err := w.planner().Create(w.ctx, p.CreateRequest{Urn: urn(wire.MachinePlanType), Properties: w.planInputs(), DryRun: true})
		return err
	}
	now := time.Now()

	w.markPower(first, machine.Power{ClusterID: "a template's", Stopped: true, At: now})
	must.Succeed(t, plan())

	w.markPower(first, machine.Power{ClusterID: w.id, Stopped: true, At: now})
	must.Fail(t, plan(), "the cluster prod was stopped", refusal)
	targeted := p.DeleteRequest{Urn: urn(wire.MachineType), Properties: properties(t, wire.MachineState{Name: second})}
	update := w.lifecycle(true)
	_, err := update.Check(w.ctx, p.CheckRequest{Urn: targeted.Urn, Inputs: properties(t, wire.MachineState{Name: first})})
	must.Succeed(t, err)
	must.Fail(t, update.Delete(w.ctx, targeted), refusal)
	w.wantVMs(first, second)

	// A start that could not reach the first VM.
	w.markPower(second, machine.Power{ClusterID: w.id, At: now.Add(time.Second)})
	must.Succeed(t, plan())

	w.markPower(first, machine.Power{ClusterID: w.id, Stopped: true, At: now.Add(2 * time.Second)})
	must.Succeed(t, w.lifecycle(false).Delete(w.ctx, targeted))
	must.Succeed(t, w.planner().Delete(w.ctx, p.DeleteRequest{Urn: urn(wire.IdentityType), Properties: properties(t, w.identityState())}))
	w.wantVMs()
}
