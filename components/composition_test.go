package components_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// compose ignores the errors of pools, as a careless program might.
func (e *engine) compose(t *testing.T, cluster components.Spec, pools ...string) error {
	return e.run(t, func(ctx *pulumi.Context) error {
		foundation, err := components.NewFoundation(ctx, "f", &components.FoundationArgs{Spec: cluster})
		must.Succeed(t, err)
		endpoint, err := components.NewEndpoint(ctx, "e", &components.EndpointArgs{Foundation: foundation})
		must.Succeed(t, err)
		controlPlane, err := components.NewControlPlane(ctx, "cp", &components.ControlPlaneArgs{Foundation: foundation, Endpoint: endpoint})
		for i, pool := range pools {
			_, _ = components.NewWorkerPool(ctx, pool+string(rune('a'+i)), &components.WorkerPoolArgs{ControlPlane: controlPlane, Pool: pool})
		}
		return err
	})
}

func TestAPartThatIsMissingOrDeclaredTwiceStopsAllChanges(t *testing.T) {
	for want, c := range map[string]struct {
		cluster components.Spec
		pools   []string
	}{
		"asks for the WorkerPool general, which": {spectest.Cluster(t), nil},
		"declares the WorkerPool general twice":  {spectest.Cluster(t), []string{"general", "general"}},
		"asks for the Addons, which":             {spectest.Cluster(t, withAddons), []string{"general"}},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			e := new(engine)
			must.Fail(t, e.compose(t, c.cluster, c.pools...), want)
			for _, r := range e.declared {
				if r.Custom && r.TypeToken != wire.IdentityType && r.Name != "f-planner" {
					t.Errorf("the %s %s was declared", r.TypeToken, r.Name)
				}
			}
		})
	}
}

func TestAClusterComposedByHandEndsWithTheRemoval(t *testing.T) {
	e := &engine{charts: &wire.ChartPlan{InventoryPlan: wire.InventoryPlan{Round: 1}}}
	must.Succeed(t, e.compose(t, spectest.Cluster(t), "general"))
	e.wantWaits(t, e.named(t, wire.RemovalType, "cp"), wire.NodeType, e.names(wire.NodeType)...)
}
