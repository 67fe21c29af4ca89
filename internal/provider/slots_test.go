package provider_test

import (
	"encoding/json"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestAnAutoscaledPoolsSlotsComeFromTheMarksWhileTheAPIIsDead(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"prod-cp-0-g1", "prod-general-1-g1", "prod-general-4-g2"} {
		w.addMachine(name, machine.Joined)
	}
	w.AddMachine("prod-general-2-g1", "another cluster's ID")
	w.cluster.WorkerPools["general"] = spec.WorkerPool{Autoscale: &spec.Autoscale{Max: 5}}
	question, err := json.Marshal(wire.SlotsQuestion{Input: planner.SlotInput{Cluster: w.cluster}, ClusterID: w.id})
	must.Succeed(t, err)
	answer, err := w.planner().Invoke(w.ctx, p.InvokeRequest{Token: wire.SlotsFunction, Args: properties(t, wire.SlotsCall{JSON: string(question)})})
	must.Succeed(t, err)
	if got := typed[wire.SlotsCall](t, answer.Return).JSON; got != `{"general":[1,4]}` {
		t.Errorf("got %s", got)
	}
}

func TestAnEmptyAutoscaledPoolIsCheckedAndGetsNoMachine(t *testing.T) {
	w := newWorld(t)
	preview := func(pool spec.WorkerPool) (wire.MachinePlanState, error) {
		pool.Autoscale = &spec.Autoscale{Max: 5}
		w.cluster.WorkerPools["general"] = pool
		inputs := properties(t, wire.MachinePlanInputs{Cluster: w.cluster, Slots: map[string][]int{"general": {}}})
		created, err := w.planner().Create(w.ctx, p.CreateRequest{Urn: urn(wire.MachinePlanType), Properties: inputs, DryRun: true})
		return typed[wire.MachinePlanState](t, created.Properties), err
	}
	state, err := preview(spec.WorkerPool{})
	must.Succeed(t, err)
	if entries := state.Plan.Pools["general"]; len(entries) > 0 {
		t.Errorf("the pool gets %+v", entries)
	}
	_, err = preview(spec.WorkerPool{Machines: spec.Machines{Image: spec.Image{Template: "misspelt"}}})
	must.Fail(t, err, "workerPools.general.image.template")
}

func TestOtherSlotsUpdateTheLifecycleProvider(t *testing.T) {
	w := newWorld(t)
	config := wire.Config{VCenter: wire.VCenter(w.Settings), Cluster: &w.cluster, Identity: w.identity}
	stored := properties(t, config)
	config.Slots = map[string][]int{"general": {0, 2}}
	diff, err := w.planner().DiffConfig(w.ctx, p.DiffRequest{State: stored, Inputs: properties(t, config)})
	must.Succeed(t, err)
	wantDiff(t, diff, map[string]p.DiffKind{wire.SlotsKey: p.Update})
}
