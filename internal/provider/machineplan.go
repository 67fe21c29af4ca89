package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

// machinePlanResource plans each update. Every VM waits for it, so what it refuses is refused before any change,
// with or without a preview.
//
// The engine calls check only for what a program declares and the update targets, so a refresh and a destroy plan nothing.
// The plan goes on among the checked inputs: diff compares it with state, and update records it.
type machinePlanResource struct {
	*session
	// planned is what this run's plan was made from, and repaired is set once its repairs are done.
	planned  atomic.Pointer[planning]
	repaired atomic.Bool
}

// checkedPlanKey is the input that check adds. It holds the JSON of a checkedPlan, as a secret, so that no preview prints it.
const checkedPlanKey = "checkedPlan"

type checkedPlan struct {
	// Follows is the generation of the last plan.
	Follows int                   `json:"follows"`
	State   wire.MachinePlanState `json:"state,omitzero"`
	// Refusals wait for diff. Policies run between the two, so a preview reports their violations as well.
	Refusals spec.Problems `json:"refusals,omitempty"`
}

// checkedInputs are those that the engine passes on from check.
type checkedInputs struct {
	wire.MachinePlanInputs
	CheckedPlan string `json:"checkedPlan"`
}

var errOtherLastPlan = errors.New("the plan that the program has read from the stack's state is not the one that Pulumi holds, " +
	"so nothing was changed; if another update has just run, try again; if you have renamed a cluster that has no machines, " +
	"take that back and use `pulumi state rename`")

// check replaces the last plan among the inputs with this update's. The engine gives it no outputs, so the program sends them.
func (l *machinePlanResource) check(ctx context.Context, inputs, oldInputs property.Map) (property.Map, error) {
	in, err := decode[wire.MachinePlanInputs](inputs)
	inputs = inputs.Delete(wire.LastPlanKey)
	if err != nil || in.LastPlan == "" {
		return inputs, err
	}
	inputs = inputs.Delete(wire.StoredVMsKey)
	var last wire.MachinePlanState
	if err := json.Unmarshal([]byte(in.LastPlan), &last); err != nil {
		return inputs, fmt.Errorf("reading the last plan: %w", err)
	}
	// A --replace has no old inputs.
	accepted, err := decode[wire.MachinePlanInputs](oldInputs)
	if err != nil {
		return inputs, err
	}

	checked := checkedPlan{Follows: last.Plan.Generation}
	checked.State, err = l.plan(ctx, in, accepted, last)
	if err != nil && !errors.As(err, &checked.Refusals) {
		return inputs, err
	}
	text, err := json.Marshal(checked)
	return inputs.Set(checkedPlanKey, property.New(string(text)).WithSecret(true)), err
}

func (in checkedInputs) checkedPlan() (checked checkedPlan, err error) {
	if in.CheckedPlan == "" {
		return checked, errOtherLastPlan
	}
	if err := json.Unmarshal([]byte(in.CheckedPlan), &checked); err != nil {
		return checked, fmt.Errorf("reading the checked plan: %w", err)
	}
	return checked, checked.Refusals.Err()
}

// create makes a cluster's first plan itself. That of a preview lacks the cluster's keys, and as an input it would bind an
// update that is held to its preview with --plan.
func (l *machinePlanResource) create(ctx context.Context, in checkedInputs, preview bool) (wire.MachinePlanState, error) {
	if in.CheckedPlan != "" {
		return l.update(ctx, in, wire.MachinePlanState{}, preview)
	}
	state, err := l.plan(ctx, in.MachinePlanInputs, wire.MachinePlanInputs{}, wire.MachinePlanState{})
	if err != nil {
		return state, err
	}
	return l.carryOut(ctx, in.MachinePlanInputs, state, preview)
}

func (*machinePlanResource) diff(_ context.Context, in checkedInputs, old wire.MachinePlanState) (changes, error) {
	checked, err := in.checkedPlan()
	switch {
	case err != nil:
		return nil, err
	case checked.Follows != old.Plan.Generation:
		return nil, errOtherLastPlan
	case samePlan(checked.State, old) && !hasOwnWork(checked.State):
		return nil, nil
	}
	return changes{"cluster": p.Update}, nil
}

// hasOwnWork tells whether carryOut has anything to do.
func hasOwnWork(state wire.MachinePlanState) bool {
	return len(state.Plan.InPlace) > 0 || len(state.Plan.Rejoined) > 0 || !state.Plan.Repairs.IsZero()
}

func samePlan(planned, old wire.MachinePlanState) bool {
	return planned.Plan.SameMachines(old.Plan.Plan) && planned.Plan.Owner == old.Plan.Owner &&
		sameCharts(planned.Plan.ChartPlan, old.Plan.ChartPlan) && maps.EqualFunc(planned.Sites, old.Sites, sameSite)
}

// sameSite compares what can change while the machines stay.
func sameSite(a, b machine.Site) bool {
	return slices.Equal(a.TagIDs, b.TagIDs) && slices.Equal(a.Aliases, b.Aliases)
}

func (l *machinePlanResource) update(ctx context.Context, in checkedInputs, _ wire.MachinePlanState, preview bool) (wire.MachinePlanState, error) {
	checked, err := in.checkedPlan()
	if err != nil {
		return checked.State, err
	}
	return l.carryOut(ctx, in.MachinePlanInputs, checked.State, preview)
}

// carryOut does what comes before any machine is made or removed, and returns the plan to record.
func (l *machinePlanResource) carryOut(
	ctx context.Context, in wire.MachinePlanInputs, state wire.MachinePlanState, preview bool,
) (wire.MachinePlanState, error) {
	state, err := l.repair(ctx, state, preview)
	if err != nil {
		return state, err
	}
	l.finishStart(ctx, preview)
	l.recordRejoined(ctx, state.Plan.Rejoined, preview)
	return l.changeInPlace(ctx, in, state, preview)
}

// recordRejoined stops no update, since the next one tries again.
func (l *machinePlanResource) recordRejoined(ctx context.Context, workers []string, preview bool) {
	g := l.planned.Load()
	if preview || g == nil {
		return
	}
	for _, worker := range workers {
		name, err := g.cluster.parse(worker)
		if err == nil {
			err = g.cluster.ClearRejoining(ctx, name)
		}
		if err != nil {
			p.GetLogger(ctx).Warningf("%s has registered again since the restore, but that could not be recorded on its VM: %v.", worker, err)
		}
	}
}

func (*machinePlanResource) delete(context.Context, wire.MachinePlanState) error { return nil }
