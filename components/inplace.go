package components

import (
	"encoding/json"
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/provider/wire"
)

// inPlaceOutcome is for the Foundation's outputs, to which it adds nothing. It fails if a machine could not be changed in
// place. Pulumi reports that only once every other resource is done, so one silent machine holds up no roll.
func (f *Foundation) inPlaceOutcome(ctx *pulumi.Context) pulumi.Map {
	if ctx.DryRun() {
		return pulumi.Map{}
	}
	outcome := pulumix.ApplyErr(f.machinePlan, func(state wire.MachinePlanState) (*string, error) {
		if state.Plan.InPlaceFailure == "" {
			return nil, nil
		}
		// A run that makes no plan, such as a destroy or an update with --target, is given the last one.
		var last wire.MachinePlanState
		text, err := f.findLastPlan(ctx)
		if err == nil && text != "" {
			err = json.Unmarshal([]byte(text), &last)
		}
		if err != nil || last.Plan.Generation == state.Plan.Generation {
			return nil, err
		}
		return nil, errors.New(state.Plan.InPlaceFailure)
	})
	return pulumi.Map{"inPlace": pulumi.Unsecret(outcome.Untyped())}
}
