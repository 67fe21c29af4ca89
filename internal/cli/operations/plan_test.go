package operations

import (
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/golden"
	"github.com/slipway/slipway/internal/testutil/must"
)

func severalClusters() Plan {
	roll := Change{
		Step: 1, Action: Replace, Pool: "batch", Node: "team-batch-0-g2", Old: []string{"team-batch-0-g1"},
		Fields: []string{"workerPools.batch.cpus"}, Reason: "workerPools.batch.cpus changed from 2 to 4",
	}
	return newPlan("prod", automation.Preview{
		Forecasts: []Forecast{
			{Cluster: "edge", Unplanned: true, Waiting: []string{"network.subnet"}},
			{Cluster: "shop", Waiting: []string{"placement.folder"}},
			{Cluster: "team", Changes: []Change{roll}, Workers: Serving{Now: 1, Lowest: 1, After: 1}},
		},
		Steps: []automation.Step{
			{Op: apitype.OpCreateReplacement, Type: wire.NodeType, Cluster: "team", Subject: "team-batch-0-g2"},
			{Op: apitype.OpUpdate, Type: wire.IdentityType, Cluster: "shop", Subject: "the certificates and kubeconfig of shop"},
			{Op: apitype.OpUpdate, Type: wire.ProviderType, Cluster: "team", Background: true, Settings: []automation.Setting{
				{Field: "workerPools.batch.cpus", Old: "2", New: "4"}, {Field: "drain.timeout", Old: "10m", New: "20m"},
			}},
		},
	})
}

func TestAPlanShowsEachCluster(t *testing.T) {
	plan := severalClusters()
	golden.Check(t, "several.txt", []byte(plan.Text()))
	if !slices.Equal(plan.Retired(), []string{"team-batch-0-g1"}) || len(plan.forecasts()) != 3 {
		t.Errorf("got %+v", plan)
	}
}

func TestAPlanIsEmptyOnlyIfNothingWouldChange(t *testing.T) {
	settled := []Forecast{{Cluster: "shop"}}
	password := automation.Step{Op: apitype.OpUpdate, Subject: "the stack's connection settings", Background: true}
	if plan := newPlan("prod", automation.Preview{Forecasts: settled}); !plan.IsEmpty() || plan.Cluster != "shop" || plan.Clusters != nil {
		t.Errorf("got %+v", plan)
	}
	if plan := newPlan("prod", automation.Preview{Forecasts: settled, Steps: []automation.Step{password, password}}); len(plan.Others) != 1 {
		t.Errorf("got %+v", plan)
	}
	if plan := newPlan("prod", automation.Preview{Forecasts: []Forecast{{Cluster: "shop", Unplanned: true}}}); plan.IsEmpty() {
		t.Errorf("got %+v", plan)
	}
}

func TestAPlanMustDoWhatWasAsked(t *testing.T) {
	plan := severalClusters()
	must.Succeed(t, plan.checkFollows(override.Override{Replace: []string{"team-batch-0-g1"}}))
	must.Fail(t, plan.checkFollows(override.Override{Cluster: "shoo"}), `no cluster "shoo"`)
	must.Fail(t, plan.checkFollows(override.Override{Replace: []string{"edge-cp-0-g1"}}), "before the machines can be planned")
	must.Fail(t, plan.checkFollows(override.Override{Cluster: "shop", Restore: &spec.Restore{}}), "nothing is restored")
}
