package components

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/provider/wire"
)

// declareBackups makes all that is provisioned wait for the backup before an upgrade.
func (f *Foundation) declareBackups(ctx *pulumi.Context, name string) error {
	if f.Spec.Backups == nil {
		return nil
	}
	applied, err := stackfile.Applied(ctx)
	if err != nil {
		return err
	}
	settings, err := applied.Encode()
	if err != nil {
		return err
	}
	// inputs are a wire.BackupsInputs.
	inputs := pulumi.Map{
		"settings": pulumi.ToSecret(settings),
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
	backups := &bareResource{}
	err = register(ctx, wire.BackupsType, name, inputs, backups, pulumi.Parent(f), pulumi.Provider(f.lifecycle), pulumi.DependsOn(f.ready))
	f.ready = append(slices.Clip(f.ready), backups)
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
