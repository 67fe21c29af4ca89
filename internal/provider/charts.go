package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/addons/cni"
	"github.com/slipway/slipway/internal/addons/helm"
	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

// releaseTimeout rides out a failover. A cluster that stays silent is planned from the record.
const releaseTimeout = 20 * time.Second

// chart is one of the cluster's releases, as it should be and as it is.
type chart struct {
	field string
	helm.Release
	// installed is nil if the release is absent, and also if the cluster has not answered.
	installed *helm.Installed
	absent    bool
	// tracked says that the stack already follows the release as the cluster has it.
	tracked bool
	// holdsNodes is set for an add-on in an update that removes machines. Pulumi deletes nothing that an excluded resource
	// depends on, and an add-on depends on every node.
	holdsNodes bool
}

func (c *chart) changes() bool {
	return c.absent || c.installed != nil && !c.installed.Matches(c.Chart)
}

func sameCharts(planned, old wire.ChartPlan) bool {
	// An ordinary update holds no version, and does not read those that an earlier one has left in state.
	sameVersions := len(planned.Versions) == 0 || maps.Equal(planned.Versions, old.Versions)
	return reflect.DeepEqual(planned.PodNetwork, old.PodNetwork) && slices.Equal(planned.Reset, old.Reset) && sameVersions &&
		planned.Round == old.Round && maps.Equal(planned.Retries, old.Retries) && planned.Recovering == old.Recovering
}

// planCharts adds the releases' share to a plan of the machines, and returns what it refuses.
func (l *machinePlanResource) planCharts(ctx context.Context, g *planning, plan *wire.Plan) (problems spec.Problems, err error) {
	in, old := g.in, g.last.Plan
	// A repair changes nothing that is installed in the cluster, so it needs no chart, and no release that has drifted stops it.
	if in.Charts == "" || in.Scope.Repair {
		plan.ChartPlan = old.ChartPlan
		return nil, nil
	}
	in.Contents.Recovering, plan.Recovering = g.recovering, g.recovering
	if in.Recovery != nil {
		old.PodNetwork = cmp.Or(in.Recovery.PodNetwork, old.PodNetwork)
	}
	var settings wire.Charts
	if err := json.Unmarshal([]byte(in.Charts), &settings); err != nil {
		return nil, err
	}
	whole := in.Cluster
	whole.CNI = settings.CNI
	var charts []*chart
	network, hasNetwork := cni.For(whole, nil)
	if hasNetwork {
		charts = append(charts, &chart{field: cni.Field(whole), Release: network, tracked: old.PodNetwork != nil || g.recovering})
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Addons)) {
		charts = append(charts, &chart{
			field: forecast.AddonChart(name), Release: helm.Release{Name: name, Chart: settings.Addons[name]},
			tracked:    slices.Contains(old.Reset, forecast.AddonChart(name)) || g.recovering,
			holdsNodes: plan.Forecast.Count(forecast.Remove) > 0,
		})
	}
	var answering *cluster
	if g.cluster == nil {
		for _, c := range charts {
			c.absent = whole.Restore == nil
		}
	} else if !g.repairs.HideCluster() && (len(charts) > 0 || old.Round > 0 || !in.Contents.IsEmpty()) {
		answering, err = g.findReleases(ctx, charts)
		if err != nil {
			return nil, err
		}
	}

	if hasNetwork {
		own := charts[0]
		decision := cni.Decide(whole, cni.Past{Record: old.PodNetwork, Installed: own.installed, Absent: own.absent})
		for _, warning := range decision.Warnings {
			p.GetLogger(ctx).Warning(warning)
		}
		plan.PodNetwork, problems = decision.Record, decision.Problems
		own.Release, _ = cni.For(whole, decision.Record)
	}
	for _, c := range charts {
		// The flag comes with a change that is made anyway, since setting it is one.
		if slices.Contains(old.Reset, c.field) || c.changes() {
			plan.Reset = append(plan.Reset, c.field)
		}
		if helm.IsRemote(c.Chart) && !c.changes() && !c.holdsNodes {
			plan.Forecast.UnchangedCharts = append(plan.Forecast.UnchangedCharts, c.field)
		}
	}
	foreign, err := l.planInventory(ctx, answering, in.Contents, charts, old.InventoryPlan, plan)
	if err != nil {
		return nil, err
	}
	if g.keepsHealthy() {
		problems = append(problems, g.keepReleases(ctx, charts, plan)...)
	}
	refusals, skips := checkRepositories(ctx, charts)
	// The preview of a restore loads no chart, and so cannot find this out.
	plan.Forecast.SkipsCharts = skips && old.Generation > 0
	return slices.Concat(problems, foreign, refusals), nil
}

// findReleases asks the cluster what it has, if it can be asked. It returns the cluster unless that is silent.
func (g *planning) findReleases(ctx context.Context, charts []*chart) (*cluster, error) {
	cluster, settings, first := g.cluster, g.cluster.Cluster, g.last.Plan.Generation == 0
	if !settings.IsHosted() {
		vms, err := cluster.clusterVMs.List(ctx, machine.Name.IsControlPlane)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(vms, func(vm machine.VM) bool { return vm.HasJoined() && vm.PoweredOn }) {
			// A cluster that is only off has its releases, and so has a snapshot.
			uninitialized := settings.Restore == nil && !slices.ContainsFunc(vms, machine.VM.HasJoined)
			for _, c := range charts {
				c.absent = uninitialized
			}
			return nil, nil
		}
	}
	var silence error
	for _, c := range charts {
		if silence == nil {
			silence = wait.For(ctx, releaseTimeout, func(ctx context.Context) error { return c.find(ctx, cluster.kube) })
		}
		if silence != nil {
			c.installed, c.absent = nil, first && settings.IsHosted()
		}
	}
	if silence != nil && g.recovering {
		return nil, unseenInRecovery("its Helm releases", silence)
	}
	if silence != nil {
		p.GetLogger(ctx).Warningf("The cluster does not show its Helm releases, "+
			"so changes are checked only against what the stack has recorded of them: %v", silence)
		return nil, ctx.Err()
	}
	return cluster, ctx.Err()
}

// find reads the release from the cluster.
func (c *chart) find(ctx context.Context, api *kube.Client) (err error) {
	c.installed, err = api.Release(ctx, c.Namespace, c.Name)
	if err != nil {
		return err
	}
	if c.installed == nil {
		// A live pod network must never be given the defaults of a new one.
		runs, err := api.RunsRelease(ctx, c.Namespace, c.Name)
		c.absent = !runs
		return err
	}
	if c.tracked || !c.changes() {
		return nil
	}
	// If the stack's settings were installed earlier, it is the release that has changed, by hand. That is no reason to touch it.
	earlier, err := api.EarlierRevisions(ctx, c.Namespace, c.Name)
	if i := slices.IndexFunc(earlier, func(r helm.Installed) bool { return r.Revision < c.installed.Revision && r.Matches(c.Chart) }); i >= 0 {
		c.installed = &earlier[i]
		p.GetLogger(ctx).Warningf("%s: the release %s has other values or another version than the stack. Put what you want to keep in the stack, "+
			"since its next change to the release drops the rest; `helm get values` shows them", c.field, c.Name)
	}
	return err
}

// checkRepositories refuses an update that needs a chart which cannot be had. The Kubernetes plugin also fetches those that
// it does not need, and only leaving their releases out of the update stops it.
func checkRepositories(ctx context.Context, charts []*chart) (problems spec.Problems, skips bool) {
	away := make([]error, len(charts))
	var group sync.WaitGroup
	for i, c := range charts {
		group.Go(func() { away[i] = helm.CheckRepository(ctx, c.Chart) })
	}
	group.Wait()
	const otherwise = "wait for it or name a mirror"
	for i, c := range charts {
		switch {
		case away[i] == nil:
		case c.absent:
			problems.Add(c.field, "cannot be installed, because "+away[i].Error(), otherwise)
		case c.changes():
			problems.Add(c.field, "has another version or other values than the cluster's release, and "+away[i].Error(),
				otherwise+"; to go on without the chart, put back what `helm list` and `helm get values` show")
		case c.holdsNodes:
			problems.Add(c.field, "is needed in an update that makes the cluster smaller, and "+away[i].Error(),
				otherwise+"; with the number of machines put back, repairs and rolls go on without it")
		default:
			skips = true
			p.GetLogger(ctx).Warningf("%s: %v. `slipway` goes on without it, and so does `pulumi` with --exclude '%s'",
				c.field, away[i], forecast.ReleasePattern(c.field))
		}
	}
	return problems, skips
}
