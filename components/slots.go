package components

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/inputs"
	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/wire"
)

// The program waits for each pool's slots before it declares any machine. If the machines were declared later, from the
// plan, a resource that depends on a WorkerPool would not wait for them.

func (f *Foundation) settleSlots(ctx *pulumi.Context, provider pulumi.ProviderResource) error {
	in, err := f.slotInput(ctx)
	if err != nil {
		return err
	}
	f.poolSlots, err = f.askForSlots(ctx, provider, in)
	if err != nil {
		return err
	}
	if f.poolSlots == nil {
		f.poolSlots = planner.ChooseSlots(in.AsPlanned())
	}
	for _, pool := range f.Spec.Workers() {
		if _, named := in.Scale[pool.Name]; named {
			f.scaled = append(f.scaled, pool.Name)
		}
	}
	return nil
}

// addSlots leaves out the pools whose slots are simply the first of their replicas.
func (f *Foundation) addSlots(properties pulumi.Map) {
	stated := pulumi.Map{}
	for _, pool := range f.Spec.WithSlots(nil).Workers() {
		if slots := f.poolSlots[pool.Name]; pool.Autoscale != nil || !slices.Equal(slots, pool.Slots()) {
			stated[pool.Name] = pulumi.ToIntArray(slots)
		}
	}
	if len(stated) > 0 {
		properties[wire.SlotsKey] = stated
	}
}

func (f *Foundation) slotInput(ctx *pulumi.Context) (planner.SlotInput, error) {
	given, err := override.Find(ctx.Context())
	if err != nil {
		return planner.SlotInput{}, err
	}
	own := given.For(f.Spec.Name)
	in := planner.SlotInput{Cluster: f.Spec, Scale: own.Scale, Pools: own.Pools, KeepHealthy: f.keepHealthy, Takeover: f.takeover != nil}
	in.Last, err = f.storedMachinePlan()
	return in, err
}

// storedMachinePlan knows the plan by its machines alone. Its URN may wait for what the program has yet to declare.
func (f *Foundation) storedMachinePlan() (last planner.Plan, err error) {
	resources, err := f.storedResources()
	if err != nil {
		return last, err
	}
	for _, urn := range slices.Sorted(maps.Keys(resources)) {
		if wire.CurrentType(resource.URN(urn).Type()) != wire.MachinePlanType {
			continue
		}
		plan, err := wire.Convert[planner.Plan](resources[urn].Outputs.Plan)
		if err != nil {
			return last, fmt.Errorf("reading the state of %s: %w", urn, err)
		}
		if plan.IsOf(f.Spec.Name) {
			last = planner.Plan{Generation: plan.Generation, Pools: plan.Pools, Surplus: plan.Surplus}
		}
	}
	return last, nil
}

// askForSlots has the provider look at the VMs, and at the nodes if need be. It returns nil if the last plan says all, or if
// nothing more can be known.
func (f *Foundation) askForSlots(ctx *pulumi.Context, provider pulumi.ProviderResource, in planner.SlotInput) (map[string][]int, error) {
	stored, err := f.storedOwner()
	if isNew := stored.ClusterID == "" && !in.Takeover; err != nil || isNew || !in.NeedsVMs() {
		return nil, err
	}
	if f.joinsUnfinished {
		if !in.AsPlanned().NeedsNodes() {
			return nil, nil
		}
		return nil, ctx.Log.Warn("This pool is declared before the last part of the cluster that it joins, so it cannot read the nodes, "+
			"and loses its highest slots. For marked and NotReady nodes to go first, declare it last.", &pulumi.LogArgs{Resource: f})
	}
	// If the identity has failed, so does everything else.
	id, err := inputs.Settle(ctx.Context(), f.clusterIdentity.ClusterID)
	clusterID, _ := id.Value.(string)
	if err != nil || clusterID == "" {
		return nil, err
	}
	in.Cluster.Addons = nil
	in.Cluster, err = in.Cluster.Redacted()
	if err != nil {
		return nil, err
	}
	question, err := toPlanner(wire.SlotsQuestion{Input: in, ClusterID: clusterID, Pending: f.pending})
	if err != nil {
		return nil, err
	}
	var answer wire.SlotsCall
	if err := ctx.Invoke(wire.SlotsFunction, &wire.SlotsCall{JSON: string(question)}, &answer, pulumi.Provider(provider)); err != nil {
		return nil, fmt.Errorf("sizing the worker pools: %w", err)
	}
	if answer.JSON == "" {
		return nil, nil
	}
	var slots map[string][]int
	err = json.Unmarshal([]byte(answer.JSON), &slots)
	return slots, err
}
