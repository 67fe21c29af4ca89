package components_test

import (
	"cmp"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/stacks"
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

func TestTheEndOfAnUpdateFollowsAllElse(t *testing.T) {
	e := (&engine{charts: &wire.ChartPlan{InventoryPlan: wire.InventoryPlan{Round: 1}}}).up(t, spectest.Cluster(t, func(c *components.Spec) {
		c.Addons = map[string]components.Addon{"shop": {Chart: &components.Chart{Name: "./shop"}}}
	}))
	end := e.named(t, wire.UpdateEndType, "c")
	for _, r := range e.declared {
		if r.Custom && r.TypeToken != end.TypeToken && !slices.Contains(e.waitsFor(end, r.TypeToken), r.Name) {
			t.Errorf("it does not wait for the %s %s", r.TypeToken, r.Name)
		}
	}
	e.wantWaits(t, e.named(t, guardType, "c"), wire.UpdateEndType, "c")
}

func TestSlipwaysOwnProgramRecordsItsSettingsAsASecret(t *testing.T) {
	e := &engine{config: vCenterConfig()}
	e.config[stackfile.ClusterKey], e.config["aws:secretKey"] = jsonOf(t, spectest.Cluster(t)), "a stray key"
	file := filepath.Join(t.TempDir(), "Pulumi.test.yaml")
	must.Succeed(t, e.run(t, func(ctx *pulumi.Context) error { return stacks.Run(ctx.WithValue(stackfile.PathKey{}, file)) }))
	e.wantSecretIn(t, password, wire.ProviderType, vsphereType, wire.AppliedType)
	e.wantSecretIn(t, "a stray key")
	if machines := e.named(t, wire.AppliedType, "cluster").Inputs["machines"]; len(machines.ArrayValue()) != 5 {
		t.Errorf("the record has the machines %v", machines)
	}
}

func TestARepairDeclaresNothingAfterAnotherUpdate(t *testing.T) {
	t.Setenv(override.Variable, jsonOf(t, override.Override{LastApplied: &override.LastApplied{Digest: "read"}}))
	for name, c := range map[string]struct {
		digest, ended, stored string
		byRepair, runs        bool
	}{
		"the same":             {digest: "read", ended: "read", runs: true},
		"a repair that failed": {digest: "read", ended: "earlier", byRepair: true, runs: true},
		"a later update":       {digest: "later", ended: "later"},
		"a later repair":       {digest: "later", ended: "read", byRepair: true},
		"a roll that failed":   {digest: "read", ended: "earlier"},
		"a drain that failed":  {digest: "read", ended: "read", stored: "prod-general-7-g1"},
	} {
		t.Run(name, func(t *testing.T) {
			state := map[string]any{}
			for kind, outputs := range map[string]map[string]any{
				wire.AppliedType:   {"digest": c.digest, "byRepair": c.byRepair, "machines": []any{"prod-cp-0-g1"}},
				wire.UpdateEndType: {"digest": c.ended},
				wire.MachineType:   {"name": cmp.Or(c.stored, "prod-cp-0-g1")},
			} {
				state["urn:pulumi:test::slipway::"+kind+"::c"] = map[string]any{"outputs": outputs}
			}
			e := &engine{state: resource.NewPropertyMapFromMap(state)}
			_, err := e.tryCluster(t, &components.ClusterArgs{Spec: spectest.Cluster(t)})
			if c.runs {
				must.Succeed(t, err)
				wantInputs(t, e.named(t, wire.AppliedType, "c"), map[string]string{"repair": "true", "settings": "<nil>"})
				return
			}
			must.Fail(t, err, wire.ErrSuperseded.Error())
			if i := slices.IndexFunc(e.declared, func(r pulumi.MockResourceArgs) bool { return r.Custom }); i >= 0 {
				t.Errorf("the %s is declared", e.declared[i].TypeToken)
			}
		})
	}
}
