package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/wire"
)

// planning is what the steps of one plan share.
type planning struct {
	// in are this update's inputs, and accepted those of the last update that was let through.
	in, accepted wire.MachinePlanInputs
	last         wire.MachinePlanState
	identity     pki.Identity
	request      vcenter.Request
	// cluster is nil if there is none to ask yet.
	cluster *cluster
	repairs forecast.Repairs
	// recovering is set in a recovery, and in the update after one that was interrupted.
	recovering bool
	// wasStopped says that the cluster has been through `slipway stop` or `slipway start`.
	wasStopped bool
}

// plan looks at vCenter and the cluster, changes neither, and reports all that it refuses at once.
func (l *machinePlanResource) plan(
	ctx context.Context, in, accepted wire.MachinePlanInputs, last wire.MachinePlanState,
) (wire.MachinePlanState, error) {
	var state wire.MachinePlanState
	in.Cluster = in.Cluster.WithSlots(in.Slots)
	if fields := blockers(in); len(fields) > 0 {
		p.GetLogger(ctx).Warningf("The machines cannot be planned until these are known: %s.", strings.Join(fields, ", "))
		return state, forecast.Forecast{Cluster: in.Cluster.Name, Waiting: fields, Unplanned: true}.Publish()
	}
	g := &planning{in: in, accepted: accepted, last: last}
	if err := l.survey(ctx, g); err != nil {
		return state, err
	}

	refusals, err := l.planRepairs(ctx, g)
	if err := cmp.Or(err, refusals.Err()); err != nil {
		return state, err
	}
	state.Plan.Owner, state.Plan.ByRepair = g.identity.Owner, in.Scope.Repair
	state.Plan.Plan, err = g.planMachines(ctx)
	state.Plan.Repairs, state.Plan.Forecast.Repairs = g.repairs, g.repairs
	problems, refused := errors.AsType[spec.Problems](err)
	if err != nil && !refused {
		return state, err
	}
	problems = g.withoutCured(problems)
	if state.Plan.Initializing {
		problems = append(problems, l.checkNewEndpoint(ctx, g)...)
	} else if g.cluster != nil && !g.repairs.HideCluster() {
		problems = append(problems, g.cluster.checkStranded(ctx, accepted.Cluster)...)
		g.cluster.warnOfLostDefaults(ctx, state.Plan.Plan)
		if in.Cluster.Restore != nil && len(problems) == 0 && in.Recovery == nil {
			p.GetLogger(ctx).Warning("restore does nothing while a control plane VM exists that restore.setAside does not name. " +
				"Remove it, so that this snapshot is not restored by surprise later.")
		}
	}
	chartProblems, err := l.planCharts(ctx, g, &state.Plan)
	if err != nil {
		return state, err
	}

	g.request.NewVMs = newVMs(in.Cluster, state.Plan.Plan)
	report, err := l.vcenter.Preflight(ctx, g.request)
	if err != nil {
		return state, err
	}
	for _, warning := range slices.Concat(report.Warnings, planner.SpreadWarnings(in.Cluster)) {
		p.GetLogger(ctx).Warning(warning)
	}
	state.Sites = report.Sites
	problems, state.Plan.Forecast.Waiting = deferChecks(ctx, in.Pending, slices.Concat(problems, chartProblems, report.Problems))
	if err := problems.Err(); err != nil {
		return state, err
	}
	if len(state.Plan.Forecast.Waiting) > 0 {
		fillSites(in.Cluster, state.Sites)
	}
	if err := g.foreseeBackup(ctx, &state.Plan.Plan); err != nil {
		return state, err
	}
	for _, volume := range state.Plan.Forecast.LostVolumes {
		p.GetLogger(ctx).Warningf("This update destroys the volume %s.", volume)
	}
	for _, node := range state.Plan.Forecast.OnHold {
		p.GetLogger(ctx).Warningf("This update removes %s. It waits for that annotation to go, and fails after gates.timeout.", node)
	}
	return state, state.Plan.Forecast.Publish()
}

// survey finds what vCenter holds, and opens the cluster.
func (l *machinePlanResource) survey(ctx context.Context, g *planning) (err error) {
	settings := g.in.Cluster
	// In the first preview there is no identity, and so no VM. An external control plane can already be asked.
	g.identity = pki.Identity{ID: "not made yet"}
	if g.in.Identity != "" {
		g.identity, err = pki.DecodeIdentity(g.in.Identity)
		if err != nil {
			return err
		}
	}
	g.request = vcenter.Request{ID: g.identity.ID, Cluster: settings, Known: g.last.Sites, Shapes: g.last.Plan.Shapes}
	g.request.VMRefs, err = l.vcenter.ClusterVMs(settings.Name, "").Survey(ctx)
	if err != nil {
		return err
	}
	g.request.InventoryScan, err = l.vcenter.InventoryScan(ctx, g.request)
	if err != nil || hasNothingToAsk(g.in) {
		return err
	}
	g.cluster, err = l.open(ctx, settings, g.identity, l.clusterVMsOf(settings.Name, g.identity))
	if err != nil {
		return err
	}
	if err := g.refuseStopped(ctx); err != nil {
		return err
	}
	if err := g.noteRecovery(ctx); err != nil {
		return err
	}
	return g.cluster.bypassDeadBalancers(ctx)
}

// noteRecovery has a plain update finish a recovery, whose settings may be older than the cluster.
func (g *planning) noteRecovery(ctx context.Context) error {
	g.recovering = g.in.Recovery != nil
	for _, vmRef := range g.request.VMRefs {
		// Only the state that planned it could tell that it is the cluster's.
		if g.recovering && vmRef.Mark.ClusterID == "" && !g.last.Plan.Names(vmRef.Name) {
			p.GetLogger(ctx).Warningf("The VM %s has no mark. If an update was killed while it cloned that, delete it by hand.", vmRef.Name)
		}
	}
	if g.recovering || g.identity.Owner == "" {
		return nil
	}
	vms, err := readFence(ctx, g.cluster.clusterVMs)
	g.recovering = err == nil && machine.IsRecovering(vms, g.identity.Owner)
	if g.recovering {
		p.GetLogger(ctx).Warning("This update finishes a recovery, so it keeps every healthy machine. The next one applies the other changes.")
	}
	return err
}

// keepsHealthy tells whether the update leaves what works as it is, whatever the settings say.
func (g *planning) keepsHealthy() bool { return g.in.KeepHealthy || g.recovering }

// planMachines still says which pools would get VMs when its error is a spec.Problems.
func (g *planning) planMachines(ctx context.Context) (planner.Plan, error) {
	oldCNI, oldErr := podNetworkOf(g.accepted)
	newCNI, newErr := podNetworkOf(g.in)
	if err := errors.Join(oldErr, newErr); err != nil {
		return planner.Plan{}, err
	}
	input := planner.Input{
		Cluster:     g.in.Cluster,
		Initialized: g.in.Contents.Initialized,
		KeepHealthy: g.keepsHealthy(),
		Scope:       g.in.Scope,
		Scaled:      g.in.Scaled,
		Last:        g.last.Plan.Plan,
		Edit:        planner.Edit{WasProtected: g.accepted.Cluster.DeletionProtection, OldCNI: oldCNI, NewCNI: newCNI},
		FirstBoot:   g.in.FirstBoot,
		Repairs:     g.repairs,
		Neighbours:  g.request.InventoryScan.Neighbours,
		MarkedNames: g.request.InventoryScan.MarkedNames,
		Taken:       []machine.Name{{Generation: g.in.Contents.Generation}},
	}
	if g.in.Recovery != nil {
		// A snapshot has Nodes whose VMs are gone.
		input.Taken = append(input.Taken, machine.Name{Generation: g.in.Recovery.Generation})
	}
	if g.in.StoredVMs != "" {
		var stored []string
		if err := json.Unmarshal([]byte(g.in.StoredVMs), &stored); err != nil {
			return planner.Plan{}, fmt.Errorf("reading the VMs in state: %w", err)
		}
		input.Stored = map[string]bool{}
		for _, key := range stored {
			input.Stored[key] = true
		}
	}
	for _, vmRef := range g.request.VMRefs {
		input.Taken = append(input.Taken, vmRef.Name)
	}
	if g.cluster == nil {
		return planner.Make(input)
	}
	return g.cluster.Plan(ctx, input)
}

// podNetworkOf has only the type for the inputs of the first release.
func podNetworkOf(in wire.MachinePlanInputs) (spec.CNI, error) {
	charts := wire.Charts{CNI: in.Cluster.CNI}
	err := json.Unmarshal([]byte(cmp.Or(in.Charts, "{}")), &charts)
	return charts.CNI, err
}

// checkNewEndpoint finds what stands against the endpoint of a cluster that does not run yet.
func (l *machinePlanResource) checkNewEndpoint(ctx context.Context, g *planning) (problems spec.Problems) {
	settings, pending := g.in.Cluster, g.in.Pending
	if pending.Lacks("endpoint.host") {
		return nil
	}
	clusterID := ""
	if g.cluster != nil {
		clusterID = g.identity.ID
	}
	if !pending.Lacks("endpoint." + string(settings.Endpoint.Type)) {
		problems = endpoint.Of(settings.Endpoint).Preflight(ctx, clusterID)
	}
	if g.request.InventoryScan.Neighbours.Endpoint == "" {
		// Another cluster's VMs may be hidden from this account, or in another vCenter.
		if holder := l.outside.AskEndpoint(ctx, settings.Endpoint, g.identity.Kubernetes); holder != "" {
			problems = append(problems, machine.EndpointHeld(settings, holder))
		}
	}
	return problems
}

func newVMs(cluster spec.Cluster, plan planner.Plan) (list []vcenter.NewVM) {
	for _, pool := range cluster.Pools() {
		for _, entry := range plan.Pools[pool.Name] {
			name, _ := machine.ParseName(cluster.Name, entry.Name)
			if entry.New {
				list = append(list, vcenter.NewVM{Name: name, Clear: entry.Clear, After: entry.After})
			}
		}
	}
	return list
}
