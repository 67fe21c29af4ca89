package components

import (
	"cmp"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/addons/cni"
	"github.com/slipway/slipway/internal/provider/wire"
)

// declarePodNetwork declares the release, with the version and values that the planner's record gives it, and its rollout.
func (c *ControlPlane) declarePodNetwork(ctx *pulumi.Context, name string) error {
	f := c.Foundation
	network, hasNetwork := cni.For(f.Spec, nil)
	if !hasNetwork {
		return nil
	}
	args := c.releaseArgs(cni.Field(f.Spec), network.Name, network.Chart)
	if f.Spec.CNI.Type != CNIChart {
		chart := pulumix.Apply(f.machinePlan, func(state wire.MachinePlanState) Chart {
			recorded, _ := cni.For(f.Spec, state.Plan.PodNetwork)
			return recorded.Chart
		})
		args.Version = derive[pulumi.StringOutput](chart, func(chart Chart) string { return chart.Version })
		args.Values = f.helmValues(derive[pulumi.MapOutput](chart, func(chart Chart) map[string]any { return chart.Values }))
	}
	// Helm would wait for nodes that wait for it, and for dead ones. Each new node waits for its own pod instead, and the
	// rollout for a change.
	args.SkipAwait = pulumi.Bool(true)
	named := wire.Release{Namespace: network.Namespace, Name: network.Name}
	release, err := c.installOrRetry(ctx, name+"-cni", named, args, pulumi.Parent(c), f.keepChosenVersion(network.Chart))
	if err != nil {
		return err
	}
	c.joinable = append(c.joinable, release)

	inputs, err := propertiesOf(wire.Rollout{Release: named, OperatorNamespace: cni.OperatedNamespace(f.Spec), SkippedNodes: f.Spec.Replace})
	if err != nil {
		return err
	}
	inputs["revision"] = release.Status.Revision().ApplyT(func(revision *int) int { return *cmp.Or(revision, new(0)) })
	// A cluster from before rollouts gets this with the first change to its pod network, so that its plan stays empty.
	c.rollout = new(pulumix.ApplyErr(f.machinePlan, func(state wire.MachinePlanState) ([]pulumi.Resource, error) {
		if !state.Plan.PodNetwork.IsAwaited() {
			return nil, nil
		}
		rollout := &bareResource{}
		return []pulumi.Resource{rollout}, ctx.RegisterResource(wire.RolloutType, name+"-cni", inputs, rollout,
			pulumi.Parent(c), pulumi.Provider(f.lifecycle), pulumi.DeletedWith(f.clusterIdentity))
	}))
	return nil
}
