package provider

import (
	"context"
	"maps"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

type machinePlanResource struct {
	*session
	accepted wire.MachinePlanInputs
	planned  *wire.MachinePlanState
}

func (l *machinePlanResource) check(_ context.Context, inputs, oldInputs property.Map) (_ property.Map, err error) {
	l.accepted, err = decode[wire.MachinePlanInputs](oldInputs)
	return inputs, err
}

func (l *machinePlanResource) create(ctx context.Context, in wire.MachinePlanInputs, _ bool) (wire.MachinePlanState, error) {
	return l.plan(ctx, in, l.accepted, wire.MachinePlanState{})
}

func (l *machinePlanResource) diff(ctx context.Context, in wire.MachinePlanInputs, old wire.MachinePlanState) (changes, error) {
	state, err := l.plan(ctx, in, l.accepted, old)
	if err != nil || samePlan(state, old) {
		return nil, err
	}
	l.planned = &state
	return changes{"cluster": p.Update}, nil
}

func samePlan(a, b wire.MachinePlanState) bool {
	return a.Plan.SameMachines(b.Plan.Plan) && sameCharts(a.Plan.ChartPlan, b.Plan.ChartPlan) && maps.EqualFunc(a.Sites, b.Sites, sameSite)
}

// sameSite compares what can change while the machines stay.
func sameSite(a, b machine.Site) bool {
	return slices.Equal(a.TagIDs, b.TagIDs) && slices.Equal(a.Aliases, b.Aliases)
}

func (l *machinePlanResource) update(ctx context.Context, in wire.MachinePlanInputs, old wire.MachinePlanState, _ bool) (wire.MachinePlanState, error) {
	if l.planned != nil {
		return *l.planned, nil
	}
	return l.plan(ctx, in, l.accepted, old)
}

func (*machinePlanResource) delete(context.Context, wire.MachinePlanState) error { return nil }
