package provider

import (
	"context"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/planner"
)

// checkStranded finds the edits since the last update that would leave volumes of no use.
func (c *cluster) checkStranded(ctx context.Context, old spec.Cluster) (problems spec.Problems) {
	const untilItAnswers = "put it back until the cluster answers"
	if old.CSI != nil && c.Cluster.CSI == nil {
		if volumes, err := c.kube.VSphereVolumes(ctx); err != nil {
			problems.Add("csi", "cannot go while the cluster cannot say which volumes need it: "+err.Error(), untilItAnswers)
		} else if len(volumes) > 0 {
			problems = append(problems, planner.DriverRefusal(volumes))
		}
	}
	for _, rename := range planner.Renames(old.FailureDomains, c.Cluster.FailureDomains) {
		volumes, err := c.kube.VolumesSelecting(ctx, rename.Label, rename.Old)
		if err != nil {
			problems.Add(rename.Field, "cannot change while the cluster cannot say which volumes are bound to "+rename.Old+": "+err.Error(),
				untilItAnswers)
			break
		}
		if len(volumes) > 0 {
			problems = append(problems, rename.Refusal(volumes))
		}
	}
	return problems
}
