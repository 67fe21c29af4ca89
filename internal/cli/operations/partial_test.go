package operations

import (
	"maps"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestWhatIsHeldBackIsShownAndIsNoDrift(t *testing.T) {
	plan := newPlan("prod", automation.Preview{Forecasts: []Forecast{{
		Cluster: "shop", Pools: []Pool{{Name: "cp"}, {Name: "general"}},
		Held: []Held{
			{Pool: "general", Action: Replace, Nodes: []string{worker}, Reason: "cpus changed", Cause: forecast.Paused},
			{Pool: "old", Action: Remove, Nodes: []string{"shop-old-0-g1"}, Reason: "it is gone", Cause: forecast.OtherPool},
		},
	}}})
	if !(Drift{Plan: plan}).IsEmpty() {
		t.Error("it counts as drift")
	}
	for _, text := range []string{plan.Text(), plan.Markdown()} {
		for _, want := range []string{"nothing changes; 2 held back", "replace " + worker + " (cpus changed): the pool general is paused"} {
			if !strings.Contains(text, want) {
				t.Errorf("%q is not in\n%s", want, text)
			}
		}
	}
	must.Succeed(t, plan.checkFollows(override.Override{Pools: []string{"cp", "old"}}))
	must.Fail(t, plan.checkFollows(override.Override{Pools: []string{"genral"}}), `no pool "genral"; its pools are cp, general, old`)
}

func TestTheClustersOfAStackShareTheLimit(t *testing.T) {
	forecasts := []Forecast{
		{Cluster: "added", Replacements: forecast.Replacements{Total: 3, Unavoidable: 1}},
		{Cluster: "owner", ControlPlanes: Serving{After: 3}, Replacements: forecast.Replacements{Total: 3}},
	}
	for nodes, want := range map[int]map[string]int{
		1: {"added": 1, "owner": 0}, 3: {"added": 1, "owner": 2}, 5: {"added": 2, "owner": 3}, 9: {"added": 3, "owner": 3},
	} {
		if got, exceeded := shareNodes(nodes, forecasts); !maps.Equal(got, want) || exceeded != (nodes < 6) {
			t.Errorf("%d: got %v and %t, want %v", nodes, got, exceeded, want)
		}
	}
}

func TestAStatusSaysWhatIsStillToDo(t *testing.T) {
	seen := sound()
	seen.record.Held = []Held{{Pool: "general", Action: Replace, Nodes: []string{worker, "shop-general-1-g1"}, Reason: "cpus changed"}}
	for paused, want := range map[bool]string{false: "the next `slipway up` does that", true: "the pool general is paused"} {
		seen.record.Config.Cluster.WorkerPools = map[string]spec.WorkerPool{"general": {Paused: paused}}
		status := seen.judge("prod")
		status.Held = seen.stillToDo()
		if text := status.Text(); status.Err() != nil || !strings.Contains(text, "Still to do:\n  replace "+worker+" (cpus changed): "+want) {
			t.Errorf("got %v:\n%s", status.Err(), text)
		}
	}
}
