package components

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/wire"
)

// readState is a function of the engine's own.
const readState = "pulumi:pulumi:readStackResourceOutputs"

// checkNotLost holds back a plan that would start an empty cluster in the place of one that ran. With every VM gone, the
// ledger cannot tell that from a creation whose first clone failed. The founder can, but only once its VM has been cloned.
func (f *Foundation) checkNotLost(ctx *pulumi.Context, plan planner.Plan) error {
	// A preview clones nothing, and gets as far as the founder. An earlier run's plan stays in state until a machine changes.
	if ctx.DryRun() || plan.FoundEmpty.Before(f.started) {
		return nil
	}
	var state struct {
		Resources map[string]map[string]any `pulumi:"outputs"`
	}
	stack := fmt.Sprintf("%s/%s/%s", ctx.Organization(), ctx.Project(), ctx.Stack())
	// If the engine does not tell, the founder still refuses.
	_, _ = ctx.InvokePackageRaw(readState, map[string]any{"stackName": stack}, &state, "")
	for _, resource := range state.Resources {
		outputs, _ := resource["outputs"].(map[string]any)
		text, _ := outputs["name"].(string)
		if name, ours := machine.ParseName(f.Spec.Name, text); ours && name.IsControlPlane() && wire.CurrentType(fmt.Sprint(resource["type"])) == wire.ClusterInitType {
			return planner.LostControlPlane
		}
	}
	return nil
}
