package components_test

import (
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestAMachineThatWasNotChangedInPlaceFailsTheProgramOnceAllIsDeclared(t *testing.T) {
	const failure = "prod-cp-0-g1: it is powered off"
	e := &engine{inPlaceFailure: failure}
	_, err := e.tryCluster(t, &components.ClusterArgs{Spec: spectest.Cluster(t)})
	must.Fail(t, err, failure)
	if !slices.ContainsFunc(e.declared, func(r pulumi.MockResourceArgs) bool { return r.TypeToken == wire.KubeadmAddonsType }) {
		t.Error("the update has not gone on")
	}

	// A destroy that runs the program gets the plan of the update that failed.
	e = &engine{inPlaceFailure: failure, state: resource.NewPropertyMapFromMap(map[string]any{
		"urn:pulumi:test::slipway::" + wire.MachinePlanType + "::c": map[string]any{"outputs": map[string]any{
			"plan": map[string]any{"generation": 1, "pools": map[string]any{"cp": []any{map[string]any{"name": "prod-cp-0-g1"}}}},
		}},
	})}
	e.up(t, spectest.Cluster(t))
}
