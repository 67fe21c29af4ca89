package lifecycle

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle/diagnosis"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/planner"
)

// checkClock compares this machine's clock with the API server's, which judges the tokens and certificates that
// are made here. If no API server answers, it uses vCenter's.
func (o *Operator) checkClock(ctx context.Context, in planner.Input, plan planner.Plan) (spec.Problems, error) {
	if !slices.ContainsFunc(plan.Forecast.Changes, func(c forecast.Change) bool { return c.Node != "" }) {
		return nil, nil
	}
	life := o.Cluster.Bootstrap.Timeout.Std()
	if in.Health != nil {
		if now, _, err := o.API.Ping(ctx, netip.Addr{}); err == nil {
			return diagnosis.CheckClock(time.Since(now), "the API server's", life), nil
		}
	}
	now, err := o.ClusterVMs.Now(ctx)
	if err != nil {
		return nil, err
	}
	return diagnosis.CheckClock(time.Since(now), "vCenter's", life), nil
}
