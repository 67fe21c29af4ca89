package components

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/provider/wire"
)

type appliedResource struct {
	pulumi.CustomResourceState
	Digest pulumi.StringOutput `pulumi:"digest"`

	logicalName string
}

// declareApplied makes all that is provisioned wait for the record of the settings, and for the backup before an upgrade.
func (f *Foundation) declareApplied(ctx *pulumi.Context, name string) error {
	machines := derive[pulumi.StringArrayOutput](f.machinePlan, func(state wire.MachinePlanState) []string {
		return wire.PlannedMachines(state.Plan.Plan)
	})
	// inputs are a wire.AppliedInputs.
	inputs := pulumi.Map{
		// The command reads these without the stack's key.
		"machines": pulumi.Unsecret(machines),
		"podNetwork": pulumix.ApplyErr(f.machinePlan, func(state wire.MachinePlanState) (map[string]any, error) {
			return wire.Convert[map[string]any](state.Plan.PodNetwork)
		}),
		"generation": derive[pulumi.IntOutput](f.machinePlan, func(state wire.MachinePlanState) int { return state.Plan.Generation }),
		"controlPlanes": derive[pulumi.StringArrayOutput](f.machinePlan, func(state wire.MachinePlanState) []string {
			return wire.PlannedControlPlanes(state.Plan.Plan)
		}),
		"siblings":   pulumix.ApplyErr(f.machinePlan, func(wire.MachinePlanState) ([]string, error) { return f.siblings() }),
		"recovering": derive[pulumi.BoolOutput](f.machinePlan, f.keepsHealthy),
	}
	if err := f.addSettings(ctx, inputs); err != nil {
		return err
	}
	f.applied = &appliedResource{logicalName: name}
	err := register(ctx, wire.AppliedType, name, inputs, f.applied, pulumi.Parent(f), pulumi.Provider(f.lifecycle), pulumi.DependsOn(f.ready),
		pulumi.HideDiffs([]string{"machines"}))
	f.ready = append(slices.Clip(f.ready), f.applied)
	return err
}

func (f *Foundation) addSettings(ctx *pulumi.Context, inputs pulumi.Map) error {
	given, err := override.Find(ctx.Context())
	if err != nil {
		return err
	}
	if given.For(f.Spec.Name).LastApplied != nil {
		inputs["repair"] = pulumi.Bool(true)
		return nil
	}
	applied, err := stackfile.Applied(ctx)
	if err != nil {
		return err
	}
	// Only a backup has a use for these, which may hold credentials that the cluster has nothing to do with.
	if f.Spec.Backups == nil && applied.OwnProgram {
		return nil
	}
	if f.Spec.Backups == nil && !f.Spec.UsesAWS() {
		maps.DeleteFunc(applied.Config, func(key string, _ json.RawMessage) bool { return strings.HasPrefix(key, "aws:") })
	}
	settings, err := applied.Encode()
	inputs["settings"] = pulumi.ToSecret(settings)
	return err
}

// siblings names the other clusters and added pools in the stack's state.
func (f *Foundation) siblings() (names []string, err error) {
	resources, err := f.storedResources()
	for urn, stored := range resources {
		name, _ := stored.Outputs.Name.(string)
		if wire.CurrentType(resource.URN(urn).Type()) == wire.IdentityType && name != f.Spec.Name {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, err
}

// declareEnd declares what follows all else of the cluster, and adds it to the removal.
// Its parent is no component, or a part that a program makes depend on that component would wait for its own end.
func (c *ControlPlane) declareEnd(
	ctx *pulumi.Context, members []pulumi.Resource, removal pulumix.Output[[]pulumi.Resource],
) pulumix.Output[[]pulumi.Resource] {
	f, end := c.Foundation, &bareResource{}
	opts := []pulumi.ResourceOption{
		pulumi.Parent(f.applied), pulumi.Provider(f.lifecycle),
		pulumi.DependsOn(slices.Concat(members, f.iam)), after(removal), f.afterSurplus,
	}
	if c.rollout != nil {
		opts = append(opts, after(*c.rollout))
	}
	err := register(ctx, wire.UpdateEndType, f.applied.logicalName, pulumi.Map{"digest": f.applied.Digest}, end, opts...)
	return pulumix.ApplyErr(removal, func(before []pulumi.Resource) ([]pulumi.Resource, error) {
		return append(slices.Clip(before), end), err
	})
}

// checkLastApplied refuses a repair whose settings another update has superseded. The engine holds the stack's lock by now.
// It must come before the first provider is declared, which would take back a new password.
func (f *Foundation) checkLastApplied(ctx *pulumi.Context) error {
	given, err := override.Find(ctx.Context())
	asked := given.For(f.Spec.Name).LastApplied
	if err != nil || asked == nil {
		return err
	}
	resources, err := f.storedResources()
	if err != nil {
		return err
	}
	var update wire.UpdateProgress
	var plan wire.Plan
	for urn, stored := range resources {
		switch wire.CurrentType(resource.URN(urn).Type()) {
		case wire.MachinePlanType:
			plan, err = wire.Convert[wire.Plan](stored.Outputs.Plan)
		case wire.AppliedType:
			update.Digest, _ = stored.Outputs.Digest.(string)
			update.ByRepair, _ = stored.Outputs.ByRepair.(bool)
			update.Planned, err = wire.Convert[[]string](stored.Outputs.Machines)
		case wire.UpdateEndType:
			update.Ended, _ = stored.Outputs.Digest.(string)
		}
		if err != nil {
			return fmt.Errorf("reading the state of %s: %w", urn, err)
		}
	}
	for _, name := range storedMachines(resources, wire.MachineType, f.Spec.Name) {
		update.Stored = append(update.Stored, name.String())
	}
	if update.Digest != asked.Digest || !update.WithPlan(plan).AllowsRepair() {
		return wire.ErrSuperseded
	}
	return nil
}
