package components_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

const newOwner = "2030-01-01T00:00:00Z recovery"

// recovering has the planner keep a machine without a slot, for a new owner.
type recovering struct{ *engine }

func (r recovering) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	id, outputs, err := r.engine.NewResource(args)
	if err == nil && args.TypeToken == wire.MachinePlanType {
		plan := outputs["plan"].ObjectValue()
		plan["surplus"], plan["owner"] = resource.NewPropertyValue([]any{"prod-gpu-0-g4"}), resource.NewProperty(newOwner)
	}
	return id, outputs, err
}

func stateWithIdentity() resource.PropertyMap {
	return resource.NewPropertyMapFromMap(map[string]any{
		"urn:pulumi:test::slipway::" + wire.IdentityType + "::c": map[string]any{"outputs": map[string]any{"name": "prod", "clusterId": clusterID}},
	})
}

func TestATakeoverKeepsItsKeysSecretAndMarksNewVMs(t *testing.T) {
	text, err := json.Marshal(override.Override{Takeover: &override.Takeover{Identity: identity, Generation: 7}})
	must.Succeed(t, err)
	t.Setenv(override.Variable, string(text))
	e := &engine{state: stateWithIdentity(), ownerError: errors.New("a takeover must not ask")}
	must.Succeed(t, pulumi.RunErr(func(ctx *pulumi.Context) error {
		_, err := components.NewCluster(ctx, "c", &components.ClusterArgs{Spec: spectest.Cluster(t)})
		return err
	}, pulumi.WithMocks("slipway", "test", recovering{e}), func(info *pulumi.RunInfo) { info.Config = vCenterConfig() }))

	takeover := e.named(t, wire.IdentityType, "c").Inputs["takeover"]
	request, err := wire.Convert[wire.Takeover](revealed(takeover))
	if err != nil || !takeover.IsSecret() || request.Identity != identity {
		t.Errorf("the keys are not given, or not secret: %v", err)
	}
	plan, err := wire.Convert[wire.MachinePlanInputs](revealed(resource.NewProperty(e.named(t, wire.MachinePlanType, "c").Inputs)))
	if err != nil || !plan.KeepHealthy || plan.Recovery == nil || plan.Recovery.Generation != 7 || plan.StoredVMs != "[]" {
		t.Errorf("the planner is given %t, %+v and %q: %v", plan.KeepHealthy, plan.Recovery, plan.StoredVMs, err)
	}
	e.named(t, wire.MachineType, "c.prod-gpu-0-g4")
	marks, err := wire.Convert[map[string]string](revealed(e.named(t, vmType, "c.cp-0").Inputs["extraConfig"]))
	if err != nil || !strings.Contains(marks[machine.OwnerKey], newOwner) {
		t.Errorf("a new VM has the owner %q: %v", marks[machine.OwnerKey], err)
	}
}

func TestAFencedStateDeclaresNothingThatCouldChangeTheCluster(t *testing.T) {
	e := &engine{state: stateWithIdentity(), ownerError: machine.Fenced{Cluster: "prod", Owner: newOwner}}
	_, err := e.tryCluster(t, &components.ClusterArgs{Spec: spectest.Cluster(t)})
	if err == nil || !strings.Contains(err.Error(), "no longer manages the cluster prod") {
		t.Errorf("got %v", err)
	}
	for _, declared := range e.declared {
		if declared.Custom && !strings.HasPrefix(declared.TypeToken, "pulumi:providers:") {
			t.Errorf("the %s %s is declared", declared.TypeToken, declared.Name)
		}
	}
}

func TestEachUpdateOfARecoveryHasItsGuards(t *testing.T) {
	const deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: db, namespace: db},
  spec: {template: {spec: {containers: [{name: db, image: "db:1.0.0"}]}}}}`
	settings := spectest.Cluster(t, func(c *components.Spec) {
		c.Backups = &components.Backups{URL: "backups", Recipients: []string{spectest.Recipient}}
		c.Addons = map[string]components.Addon{
			"shop": {Chart: &components.Chart{Name: "shop", Repository: "https://charts.example.test", Version: "^1.0.0"}},
			"db":   {Manifest: deployment},
		}
	})
	for name, c := range map[string]struct {
		keepHealthy, recovering bool
		version                 string
	}{
		"the second update":               {keepHealthy: true, version: "1.2.0"},
		"a plain update that finishes it": {recovering: true, version: "1.2.0"},
		"the update after it":             {version: "^1.0.0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(override.Variable, jsonOf(t, override.Override{KeepHealthy: c.keepHealthy}))
			e := (&engine{charts: &wire.ChartPlan{
				Versions:      map[string]string{wire.VersionKey("addons.shop.chart", "^1.0.0"): "1.2.0"},
				InventoryPlan: wire.InventoryPlan{Recovering: c.recovering},
			}}).up(t, settings)
			wantInputs(t, e.named(t, releaseType, "c.shop"), map[string]string{"version": c.version})
			wantInputs(t, e.named(t, wire.AppliedType, "c"), map[string]string{"recovering": fmt.Sprint(c.keepHealthy || c.recovering)})
			contents := e.contents(t)
			if contents.KeepUnwanted != c.keepHealthy || !slices.Equal(contents.Objects[0].Images, []string{"db:1.0.0"}) {
				t.Errorf("the planner is given %+v", contents)
			}
		})
	}
}
