package automation

import (
	"context"

	"github.com/slipway/slipway/internal/lifecycle"
)

// DestroyAbandoningNodes is Destroy that takes no node out of an external control plane.
func (s *Stack) DestroyAbandoningNodes(ctx context.Context) error {
	defer s.setVariable(lifecycle.AbandonVariable, "true")()
	return s.Destroy(ctx)
}
