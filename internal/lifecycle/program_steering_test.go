package lifecycle_test

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// What the components make of an override, how they settle the pools' slots, and how they record an update.

func (e *engine) keepsHealthy() bool { return e.recovery != nil || e.asked.LastApplied != nil }

func (e *engine) isPartial() bool {
	return e.asked.LastApplied != nil || len(e.asked.Pools) > 0 || e.asked.Nodes > 0
}

func (e *engine) scope() planner.Scope {
	scope := planner.Scope{Pools: e.asked.Pools, Replacements: e.asked.NodesFor(e.cluster.Name)}
	if repair := e.asked.LastApplied; repair != nil {
		scope.Repair, scope.Renew, scope.Only = true, repair.Renew, repair.Only
	}
	return scope
}

func (e *engine) settleSlots(ctx context.Context, planning p.Provider, last planner.Plan) error {
	defer e.notePeaks()
	in := planner.SlotInput{
		Cluster: e.cluster, Last: planner.Plan{Generation: last.Generation, Pools: last.Pools},
		Scale: e.asked.Scale, Pools: e.asked.Pools, KeepHealthy: e.keepsHealthy(), Takeover: e.recovery != nil,
	}
	if !in.NeedsVMs() {
		e.slots = planner.ChooseSlots(in.AsPlanned())
		return nil
	}
	owner := encode(e.t, wire.OwnerQuestion{Name: e.cluster.Name, ClusterID: identity.ID, Owner: e.owner()})
	if _, err := planning.Invoke(ctx, p.InvokeRequest{Token: wire.OwnerFunction, Args: owner}); err != nil {
		return err
	}
	// The provider learns the cluster's keys from the ClusterIdentity's step.
	_, err := planning.Diff(ctx, p.DiffRequest{Urn: resourceKey{kind: wire.IdentityType}.urn(), State: encode(e.t, e.identityState())})
	must.Succeed(e.t, err)
	question, err := json.Marshal(wire.SlotsQuestion{Input: in, ClusterID: identity.ID})
	must.Succeed(e.t, err)
	answer, err := planning.Invoke(ctx, p.InvokeRequest{Token: wire.SlotsFunction, Args: encode(e.t, wire.SlotsCall{JSON: string(question)})})
	if err != nil {
		return err
	}
	e.slots = nil
	must.Succeed(e.t, json.Unmarshal([]byte(answer.Return.Get("json").AsString()), &e.slots))
	return nil
}

// statedSlots leaves out those that the settings imply.
func (e *engine) statedSlots() map[string][]int {
	stated := map[string][]int{}
	for _, pool := range e.cluster.Workers() {
		if slots, chosen := e.slots[pool.Name]; chosen && (pool.Autoscale != nil || !slices.Equal(slots, pool.Slots())) {
			stated[pool.Name] = slots
		}
	}
	return stated
}

// preview shows a command the plan for people. The provider would pass that through a file, which the sequences cannot share.
func (e *engine) preview(ctx context.Context, last planner.Plan) error {
	if e.approve == nil {
		return nil
	}
	in := planner.Input{
		Last: last, Initialized: e.has(wire.ClusterInitType), KeepHealthy: e.keepsHealthy(), Scope: e.scope(),
		Scaled: slices.Sorted(maps.Keys(e.asked.Scale)), Stored: map[string]bool{},
	}
	for _, name := range e.clones {
		in.Stored[name.String()] = true
	}
	if err := machine.CheckStarted(e.snapshots()); err != nil {
		return err
	}
	o := e.operator()
	o.Cluster, o.Channel = e.cluster.WithSlots(e.slots), e.Channel(identity)
	e.direct = e.kind == withHAProxy && !e.hasBalancerVM()
	plan, err := o.Plan(ctx, in)
	if err != nil {
		return err
	}
	return e.approve(plan.Forecast)
}

// recordSettings comes before all that is provisioned.
func (e *engine) recordSettings(ctx context.Context, instance p.Provider) error {
	in := wire.AppliedInputs{
		Repair: e.asked.LastApplied != nil, Machines: wire.PlannedMachines(e.plan), Generation: e.plan.Generation,
		ControlPlanes: wire.PlannedControlPlanes(e.plan), Recovering: e.keepsHealthy(),
	}
	if !in.Repair {
		settings, err := json.Marshal(e.cluster)
		must.Succeed(e.t, err)
		in.Settings = string(settings)
	}
	err := e.register(ctx, instance, appliedKey, encode(e.t, in))
	if err == nil && !in.Repair {
		e.agree()
	}
	return err
}

// recordEnd goes round the provider, whose step only tells a watcher the news.
func (e *engine) recordEnd() error {
	end := encode(e.t, wire.UpdateEnd{Digest: outputOf[string](e, appliedKey, "digest")})
	if e.state[updateEndKey].outputs.Get("digest").Equals(end.Get("digest")) {
		return nil
	}
	if e.interrupted {
		return errInterrupted
	}
	return e.commit(nil, func() { e.state[updateEndKey] = stored{updateEndKey, end, end} })
}

// progress is what the command reads from the state.
func (e *engine) progress() wire.UpdateProgress {
	progress := wire.UpdateProgress{
		Digest: outputOf[string](e, appliedKey, "digest"), Ended: outputOf[string](e, updateEndKey, "digest"),
		ByRepair: outputOf[bool](e, appliedKey, "byRepair"), Planned: outputOf[[]string](e, appliedKey, "machines"),
		HasReplaced: slices.ContainsFunc(e.replaced, func(old stored) bool { return old.key.kind == wire.MachineType }),
	}
	for key, resource := range e.state {
		if key.kind == wire.MachineType {
			progress.Stored = append(progress.Stored, resource.outputs.Get("name").AsString())
		}
	}
	return progress.WithPlan(outputOf[wire.Plan](e, machinePlanKey, "plan"))
}
