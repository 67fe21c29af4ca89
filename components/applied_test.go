package components_test

import (
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestEveryChangeWaitsForTheBackupBeforeAnUpgrade(t *testing.T) {
	e := change(t, func(c *components.Spec) {
		c.KubernetesVersion, c.Backups = spec.MustVersion("v1.35.0"), &components.Backups{URL: "backups", Recipients: []string{spectest.Recipient}}
	})
	for _, r := range slices.Concat(e.some(t, wire.MachineType), e.some(t, wire.APIEndpointType), e.some(t, releaseType)) {
		e.wantWaits(t, r, wire.AppliedType, "c")
	}
	declared := e.named(t, wire.AppliedType, "c")
	in, err := wire.Convert[wire.AppliedInputs](revealed(resource.NewProperty(declared.Inputs)))
	must.Succeed(t, err)
	if len(in.ControlPlanes) != 3 || in.Generation != 2 || in.PodNetwork == nil || in.Settings == "" || !declared.Inputs["settings"].IsSecret() {
		t.Errorf("the inputs are %v", declared.Inputs)
	}
}

func TestAStackWithoutBackupsHasNoResourceForThem(t *testing.T) {
	new(engine).up(t, spectest.Cluster(t)).wantNames(t, wire.AppliedType)
}
