package components_test

import (
	"testing"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/provider/wire"
)

func TestTheAllowedLossesGoWithTheFrontendAndNotWithTheProvider(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t, func(c *components.Spec) { c.AllowVolumeLoss = []string{"pool/general"} }))
	if got := inputAt(t, e.some(t, wire.APIEndpointType)[0], "allowVolumeLoss[0]"); got.StringValue() != "pool/general" || len(e.planned.AllowVolumeLoss) != 1 {
		t.Errorf("the APIEndpoint has %v, and the planner %v", got, e.planned.AllowVolumeLoss)
	}
	for _, provider := range e.some(t, wire.ProviderType) {
		settings, _ := revealed(provider.Inputs["cluster"]).(map[string]any)
		if _, has := settings["allowVolumeLoss"]; has {
			t.Errorf("%s has it, and so would change with it", provider.Name)
		}
	}
}
