package provider

import (
	"context"
	"errors"

	"github.com/slipway/slipway/internal/ledger"
	"github.com/slipway/slipway/internal/spec"
)

// checkRenames adds to a plan's own problems the zones and regions whose volumes a new name would strand.
func (s *session) checkRenames(ctx context.Context, c *cluster, planning error) error {
	problems, refused := errors.AsType[spec.Problems](planning)
	if planning != nil && !refused {
		return planning
	}
	s.mu.Lock()
	renames := ledger.Renames(s.edits.accepted.Cluster.FailureDomains, c.Cluster.FailureDomains)
	s.mu.Unlock()
	for _, rename := range renames {
		volumes, err := c.kube.VolumesSelecting(ctx, rename.Label, rename.Old)
		if err != nil {
			problems.Add(rename.Field, "cannot change while the cluster cannot say which volumes are bound to "+rename.Old+": "+err.Error(),
				"put it back until the cluster answers")
			break
		}
		if len(volumes) > 0 {
			problems = append(problems, rename.Refusal(volumes))
		}
	}
	return problems.Err()
}
