package provider

import (
	"context"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/machine"
)

// checkStarted refuses a stopped cluster, given the VMs of readFence. It reads all only if those say so, since a start may
// have been unable to reach them.
func checkStarted(ctx context.Context, clusterVMs ClusterVMs, few []machine.VM) error {
	if !machine.IsStopped(few) {
		return nil
	}
	all, err := clusterVMs.List(ctx, lifecycle.Everything)
	if err != nil {
		return err
	}
	return machine.CheckStarted(all)
}

// refuseStopped comes before a plan asks the cluster anything.
func (g *planning) refuseStopped(ctx context.Context) error {
	vms, err := readFence(ctx, g.cluster.clusterVMs)
	if err != nil {
		return err
	}
	g.wasStopped = slices.ContainsFunc(vms, func(vm machine.VM) bool { return !vm.Power.At.IsZero() })
	return checkStarted(ctx, g.cluster.clusterVMs, vms)
}

// finishStart uncordons the nodes of a cluster whose API came back only after `slipway start` had ended, as by a renewal.
func (l *machinePlanResource) finishStart(ctx context.Context, preview bool) {
	g := l.planned.Load()
	if preview || g == nil || !g.wasStopped || g.cluster.kube == nil {
		return
	}
	// A restore has no API yet.
	if _, err := g.cluster.API.Answering(ctx); err != nil {
		return
	}
	if err := g.cluster.kube.UncordonStopped(ctx); err != nil {
		p.GetLogger(ctx).Warningf("Nodes that `slipway stop` has cordoned may still be so: %v. Run `slipway start`.", err)
	}
}
