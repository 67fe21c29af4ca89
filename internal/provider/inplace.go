package provider

import (
	"context"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

// changeInPlace does what a plan asks of the maintenance channel. It is part of recording the plan, which is one step
// however many machines change, and comes before any drain moves pods to a node with a password that has expired.
//
// A step that fails would stop the whole update, and with it the repair of a cluster. So the machines that could not be
// changed go into the plan, and the program fails for them once all else is done.
func (l *machinePlanResource) changeInPlace(
	ctx context.Context, in wire.MachinePlanInputs, state wire.MachinePlanState, preview bool,
) (wire.MachinePlanState, error) {
	if len(state.Plan.InPlace) == 0 {
		return state, nil
	}
	if preview {
		const most = 10
		p.GetLogger(ctx).Infof("These machines change in place: %s.", machine.ListSome(state.Plan.InPlace, most))
		return state, nil
	}
	identity, err := pki.DecodeIdentity(in.Identity)
	if err != nil {
		return state, err
	}
	c, err := l.open(ctx, in.Cluster, identity, l.clusterVMsOf(in.Cluster.Name, identity))
	if err != nil {
		return state, err
	}
	names := make([]machine.Name, len(state.Plan.InPlace))
	for i, text := range state.Plan.InPlace {
		names[i], err = c.parse(text)
		if err != nil {
			return state, err
		}
	}
	if err := c.ChangeInPlace(ctx, names); err != nil && ctx.Err() == nil {
		state.Plan.InPlaceFailure = err.Error()
		p.GetLogger(ctx).Warningf("The update goes on, and fails at its end, because %v.", err)
	}
	return state, ctx.Err()
}
