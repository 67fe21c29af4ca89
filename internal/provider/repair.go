package provider

import (
	"context"
	"errors"
	"slices"
	"time"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
)

// A cluster that needs repairs is planned twice. The first plan, which is all that a preview has, goes by the settings and the
// marks, and refuses what it can before any change. The second follows the repairs, sees the cluster, and is the one carried out.

// planRepairs notes what must be repaired, unless that has just been done.
func (l *machinePlanResource) planRepairs(ctx context.Context, g *planning) (refusals spec.Problems, err error) {
	if g.cluster == nil || l.repaired.Load() {
		return nil, nil
	}
	g.repairs, err = g.cluster.PlanRepairs(ctx)
	if refusals, refused := errors.AsType[spec.Problems](err); refused {
		return refusals, nil
	}
	l.planned.Store(g)
	for _, step := range g.repairs.Steps() {
		p.GetLogger(ctx).Infof("Before any machine changes, this update will %s.", step)
	}
	return nil, err
}

// withoutCured leaves the limit on remediation to the second plan, since the nodes may be NotReady for what is being repaired.
func (g *planning) withoutCured(problems spec.Problems) spec.Problems {
	if g.repairs.IsZero() {
		return problems
	}
	return slices.DeleteFunc(problems, func(problem spec.Problem) bool { return problem.Field == "remediation.maxUnhealthy" })
}

// repair returns the plan to carry out, which is the given one if that has no repairs.
func (l *machinePlanResource) repair(ctx context.Context, state wire.MachinePlanState, preview bool) (wire.MachinePlanState, error) {
	if preview || state.Plan.Repairs.IsZero() {
		return state, nil
	}
	g := l.planned.Load()
	if g == nil {
		return state, errOtherLastPlan
	}
	warnings, err := g.cluster.Repair(ctx, state.Plan.Repairs)
	for _, warning := range warnings {
		p.GetLogger(ctx).Warning(warning)
	}
	if err != nil {
		return state, err
	}
	if grant := l.unbound.Swap(nil); grant != nil {
		if err := g.cluster.kube.Grant(ctx, *grant); err != nil {
			return state, err
		}
	}
	l.repaired.Store(true)
	return l.plan(ctx, g.in, g.accepted, g.last)
}

// certificateExpiry is a node's date as its VM has it, which is later than the one in state after a renewal in place.
func (c *cluster) certificateExpiry(ctx context.Context, state wire.NodeState) (time.Time, error) {
	if state.CertificateExpiry.IsZero() {
		return time.Time{}, nil
	}
	name, err := c.parse(state.Name)
	if err != nil {
		return state.CertificateExpiry, err
	}
	vm, _, err := c.clusterVMs.Get(ctx, name)
	if err != nil || !vm.Status.CertificateExpiry.After(state.CertificateExpiry) {
		return state.CertificateExpiry, err
	}
	return vm.Status.CertificateExpiry, nil
}
