package operations

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway/slipway/internal/cli/automation"
)

// repairSteps says what the update does through the maintenance channel first.
func (p Plan) repairSteps() (steps []string) {
	for _, f := range p.forecasts() {
		for _, step := range f.Repairs.Steps() {
			if len(p.Clusters) > 0 {
				step += " (" + f.Cluster + ")"
			}
			steps = append(steps, step)
		}
	}
	return steps
}

// isUnseen is true of an update that Pulumi shows only because the Kubernetes plugin cannot look at a cluster yet.
func (p Plan) isUnseen(step automation.Step) bool {
	return step.Op == apitype.OpUpdate && strings.HasPrefix(step.Type, "kubernetes:") &&
		slices.ContainsFunc(p.forecasts(), func(f Forecast) bool { return f.Cluster == step.Cluster && f.Repairs.HideCluster() })
}
