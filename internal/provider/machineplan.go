package provider

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/wire"
)

// machinePlanResource plans each update. Every VM waits for it, so what it refuses is refused before any change,
// with or without a preview.
type machinePlanResource struct {
	*session
	// planned carries the plan from the diff to the update that follows it. An instance of the provider
	// serves one ledger.
	plannedMu sync.Mutex
	planned   *wire.MachinePlanState
}

func (l *machinePlanResource) create(ctx context.Context, in wire.MachinePlanInputs, _ bool) (wire.MachinePlanState, error) {
	return l.plan(ctx, in, wire.MachinePlanState{})
}

func (l *machinePlanResource) diff(ctx context.Context, in wire.MachinePlanInputs, old wire.MachinePlanState) (changes, error) {
	state, err := l.plan(ctx, in, old)
	if err != nil || state.Plan.SameMachines(old.Plan.Plan) && sameCharts(state.Plan.ChartPlan, old.Plan.ChartPlan) && maps.EqualFunc(state.Sites, old.Sites, sameSite) {
		return nil, err
	}
	l.plannedMu.Lock()
	defer l.plannedMu.Unlock()
	l.planned = &state
	return changes{"cluster": p.Update}, nil
}

// sameSite compares what can change while the machines stay.
func sameSite(a, b machine.Site) bool {
	return slices.Equal(a.TagIDs, b.TagIDs) && slices.Equal(a.Aliases, b.Aliases)
}

func (l *machinePlanResource) update(ctx context.Context, in wire.MachinePlanInputs, old wire.MachinePlanState, _ bool) (wire.MachinePlanState, error) {
	l.plannedMu.Lock()
	defer l.plannedMu.Unlock()
	if l.planned != nil {
		return *l.planned, nil
	}
	return l.plan(ctx, in, old)
}

func (*machinePlanResource) delete(context.Context, wire.MachinePlanState) error { return nil }

// plan reports the plan's problems and the inventory's together.
func (l *machinePlanResource) plan(ctx context.Context, in wire.MachinePlanInputs, old wire.MachinePlanState) (state wire.MachinePlanState, err error) {
	if fields := blockers(in); len(fields) > 0 {
		p.GetLogger(ctx).Warningf("The machines cannot be planned until these are known: %s.", strings.Join(fields, ", "))
		return state, forecast.Forecast{Cluster: in.Cluster.Name, Waiting: fields, Unplanned: true}.Publish()
	}
	vmRefs, err := l.vcenter.Fleet(in.Cluster.Name, "").Survey(ctx)
	if err != nil {
		return state, err
	}
	request := vcenter.Request{Cluster: in.Cluster, VMRefs: vmRefs, Known: old.Sites, Shapes: old.Plan.Shapes}
	// In the first preview there is no identity, and so no VM. An external control plane can already be asked.
	identity := pki.Identity{ID: "not made yet"}
	if in.Identity != "" {
		if identity, err = pki.DecodeIdentity(in.Identity); err != nil {
			return state, err
		}
	}
	request.ID = identity.ID
	if request.Surroundings, err = l.vcenter.Surroundings(ctx, request); err != nil {
		return state, err
	}
	state.Plan.Plan, err = l.planMachines(ctx, in, identity, old.Plan.Plan, request)
	problems, refused := errors.AsType[spec.Problems](err)
	if err != nil && !refused {
		return state, err
	}
	if state.Plan.Initializing && request.Surroundings.Neighbours.Endpoint == "" && !in.Pending.Lacks("endpoint.host") {
		// Its VMs may be hidden from this account, or in another vCenter.
		if holder := l.outside.AskEndpoint(ctx, in.Cluster.Endpoint, identity.Kubernetes); holder != "" {
			problems = append(problems, machine.EndpointHeld(in.Cluster, holder))
		}
	}

	refusals, err := l.planCharts(ctx, in, identity, old.Plan, &state.Plan)
	if err != nil {
		return state, err
	}
	problems = append(problems, refusals...)

	request.NewVMs = newVMs(in.Cluster, state.Plan.Plan)
	report, err := l.vcenter.Preflight(ctx, request)
	if err != nil {
		return state, err
	}
	for _, warning := range report.Warnings {
		p.GetLogger(ctx).Warning(warning)
	}
	state.Sites = report.Sites
	problems, state.Plan.Forecast.Waiting = deferChecks(ctx, in.Pending, append(problems, report.Problems...))
	if err := problems.Err(); err != nil {
		return state, err
	}
	if len(state.Plan.Forecast.Waiting) > 0 {
		fillSites(in.Cluster, state.Sites)
	}
	for _, volume := range state.Plan.Forecast.LostVolumes {
		p.GetLogger(ctx).Warningf("This update destroys the volume %s.", volume)
	}
	return state, state.Plan.Forecast.Publish()
}

func newVMs(cluster spec.Cluster, plan planner.Plan) (list []vcenter.NewVM) {
	for _, pool := range cluster.Pools() {
		for _, entry := range plan.Pools[pool.Name] {
			if name, _ := machine.ParseName(cluster.Name, entry.Name); entry.New {
				list = append(list, vcenter.NewVM{Name: name, Clear: entry.Clear, After: entry.After})
			}
		}
	}
	return list
}

func (l *machinePlanResource) planMachines(ctx context.Context, in wire.MachinePlanInputs, identity pki.Identity, last planner.Plan, request vcenter.Request) (planner.Plan, error) {
	edit, err := l.edit(in)
	if err != nil {
		return planner.Plan{}, err
	}
	input := planner.Input{Cluster: in.Cluster, Last: last, Edit: edit, FirstBoot: in.FirstBoot}
	input.Neighbours, input.Spellings = request.Surroundings.Neighbours, request.Surroundings.Spellings
	input.Taken = []machine.Name{{Generation: in.Contents.Generation}}
	for _, vmRef := range request.VMRefs {
		input.Taken = append(input.Taken, vmRef.Name)
	}
	if hasNothingToAsk(in) {
		plan, err := planner.Make(input)
		if in.Pending.Lacks("endpoint.f5") || in.Pending.Lacks("endpoint.host") {
			return plan, err
		}
		return plan, checkTenant(ctx, in.Cluster.Endpoint, "", err)
	}
	c, err := l.open(ctx, in.Cluster, identity, l.vcenter.Fleet(in.Cluster.Name, identity.ID))
	if err == nil {
		err = c.bypassDeadBalancers(ctx)
	}
	if err != nil {
		return planner.Plan{}, err
	}
	plan, err := c.Plan(ctx, input)
	if plan.Initializing {
		err = checkTenant(ctx, in.Cluster.Endpoint, identity.ID, err)
	} else {
		err = l.checkStranded(ctx, c, err)
	}
	c.warnOfLostDefaults(ctx, plan)
	if in.Cluster.Restore != nil && !plan.Initializing && err == nil {
		p.GetLogger(ctx).Warning("restore does nothing while a control plane VM exists that restore.setAside does not name. Remove it, so that this snapshot is not restored by surprise later.")
	}
	return plan, err
}
