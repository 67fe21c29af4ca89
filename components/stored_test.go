package components_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func storedAs(t *testing.T, urn, outputs string) resource.PropertyMap {
	var fields map[string]any
	must.Succeed(t, json.Unmarshal([]byte(outputs), &fields))
	return resource.NewPropertyMapFromMap(map[string]any{urn: map[string]any{"outputs": fields}})
}

func TestThePlannerIsSentItsOwnClustersLastPlan(t *testing.T) {
	own := urnOf(new(engine).up(t, spectest.Cluster(t)).some(t, wire.MachinePlanType)[0])
	former, moved := strings.Replace(own, wire.MachinePlanType, wire.FormerTypes[wire.MachinePlanType], 1), own+"-before-a-rename"
	for name, c := range map[string]struct {
		urn, pools string
		found      bool
	}{
		"with no machines":       {own, `{"general": []}`, true},
		"from the first release": {former, `{"general": []}`, true},
		"under an alias":         {moved, `{"general": [{"name": "prod-general-0-g7"}]}`, true},
		"another cluster's":      {moved, `{"general": [{"name": "prod-eu-general-0-g7"}]}`, false},
	} {
		e := &engine{state: storedAs(t, c.urn, `{"plan": {"generation": 7, "pools": `+c.pools+`}}`)}
		sent := e.up(t, spectest.Cluster(t)).some(t, wire.MachinePlanType)[0].Inputs[wire.LastPlanKey]
		if text, _ := revealed(sent).(string); !sent.IsSecret() || strings.Contains(text, `"generation":7`) != c.found {
			t.Errorf("%s: it sent %v", name, sent)
		}
	}
}

func TestThePlannerLearnsFromStateThatItsClusterWasInitialized(t *testing.T) {
	urn := "urn:pulumi:test::slipway::" + wire.FormerTypes[wire.ClusterInitType] + "::c.cp"
	for machine, want := range map[string]bool{"prod-cp-0-g1": true, "prod-eu-cp-0-g1": false} {
		e := &engine{state: storedAs(t, urn, `{"name": "`+machine+`"}`)}
		if got := e.up(t, spectest.Cluster(t)).contents(t).Initialized; got != want {
			t.Errorf("after an init on %s: got %t", machine, got)
		}
	}
}
