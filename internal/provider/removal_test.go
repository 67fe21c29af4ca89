package provider_test

import (
	"path/filepath"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestARemovalThatThePlanDidNotShowStopsBeforeTheEndpointGoes(t *testing.T) {
	w, approval := newWorld(t), filepath.Join(t.TempDir(), "approved")
	t.Setenv(forecast.ApprovedVariable, approval)
	remove := func(kind string) error { return w.lifecycle(false).Delete(w.ctx, p.DeleteRequest{Urn: urn(kind)}) }

	must.Succeed(t, forecast.Append(approval, forecast.Forecast{Cluster: w.cluster.Name}))
	must.Fail(t, remove(wire.ClusterInitType), "which the plan kept")
	must.Fail(t, remove(wire.APIEndpointType), "which the plan kept")
	must.Succeed(t, forecast.Append(approval, forecast.Forecast{Cluster: w.cluster.Name, Removed: true}))
	must.Succeed(t, remove(wire.APIEndpointType))
}
