package components

import (
	"fmt"

	helm "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/provider/wire"
)

// declareInventory declares what all that is installed in the cluster waits for.
func (c *ControlPlane) declareInventory(ctx *pulumi.Context, name string) {
	c.afterInventory = after(c.declareRound(ctx, wire.InventoryType, name, c.joinable))
}

// declareRemoval declares what deletes the objects that are no longer wanted, once all that is wanted is there.
func (c *ControlPlane) declareRemoval(ctx *pulumi.Context, name string, members []pulumi.Resource) pulumix.Output[[]pulumi.Resource] {
	return c.declareRound(ctx, wire.RemovalType, name, members, c.afterInventory)
}

// declareRound declares nothing until the planner first has work for it, so that the plan of a cluster from before stays empty.
func (c *ControlPlane) declareRound(
	ctx *pulumi.Context, kind, name string, waits []pulumi.Resource, opts ...pulumi.ResourceOption,
) pulumix.Output[[]pulumi.Resource] {
	f := c.Foundation
	opts = append(opts, pulumi.Parent(c), pulumi.Provider(f.lifecycle), pulumi.DependsOn(waits), pulumi.DeletedWith(f.clusterIdentity),
		pulumi.HideDiffs([]string{"contents"}))
	return pulumix.ApplyErr(f.machinePlan, func(state wire.MachinePlanState) ([]pulumi.Resource, error) {
		if state.Plan.Round == 0 {
			return nil, nil
		}
		declared := &bareResource{}
		inputs := pulumi.Map{"round": pulumi.Int(state.Plan.Round), "contents": f.composition.contents}
		if state.Plan.Recovering {
			inputs["recovering"] = pulumi.Bool(true)
		}
		return []pulumi.Resource{declared}, ctx.RegisterResource(kind, name, inputs, declared, opts...)
	})
}

func after(resources pulumix.Output[[]pulumi.Resource]) pulumi.ResourceOption {
	return pulumi.DependsOnInputs(resources.Untyped().(pulumi.ResourceArrayOutput))
}

// installOrRetry declares a release that the plugin takes to Helm again whenever the planner finds that Helm was interrupted.
func (c *ControlPlane) installOrRetry(
	ctx *pulumi.Context, name string, release wire.Release, args *helm.ReleaseArgs, opts ...pulumi.ResourceOption,
) (*helm.Release, error) {
	retries := pulumix.Apply(c.Foundation.machinePlan, func(state wire.MachinePlanState) int { return state.Plan.Retries[release.String()] })
	// With this Helm installs over a revision that has failed, so that no record has to be deleted.
	args.Replace = derive[pulumi.BoolOutput](retries, func(count int) bool { return count > 0 })
	args.Description = derive[pulumi.StringOutput](retries, func(count int) string {
		if count == 0 {
			return ""
		}
		return fmt.Sprintf("By Slipway, after interruption %d", count)
	})
	return c.install(ctx, name, args, append(opts, c.afterInventory)...)
}
