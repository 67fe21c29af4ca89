package plugin

import (
	"encoding/json"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/provider"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestTheDefaultProviderTakesNoKeyOfTheStack(t *testing.T) {
	instance := withoutStackKeys(provider.Guarded())
	keys := property.NewMap(map[string]property.Value{"cluster": property.New(`{"name": "prod"}`), "version": property.New("1.2.0")})

	checked, err := instance.CheckConfig(t.Context(), p.CheckRequest{Urn: resource.URN(urnOf(wire.ProviderType, "default_1_2_0")), Inputs: keys})
	must.Succeed(t, err)
	if !checked.Inputs.Equals(keys.Delete("cluster")) {
		t.Errorf("it would store %#v", checked.Inputs)
	}
	must.Succeed(t, instance.Configure(t.Context(), p.ConfigureRequest{Args: checked.Inputs}))
	must.Succeed(t, instance.Cancel(t.Context()))
}

func TestAClustersOwnProviderKeepsItsSettingsWhateverItIsCalled(t *testing.T) {
	settings := property.Map{}.Set("vcenter", property.New(property.Map{}.Set("server", property.New("vc.example.test"))))
	urn := resource.URN(urnOf(wire.FoundationType+"$"+wire.ProviderType, "default_east-planner"))
	checked, err := withoutStackKeys(provider.New()).CheckConfig(t.Context(), p.CheckRequest{Urn: urn, Inputs: settings})
	must.Succeed(t, err)
	if !checked.Inputs.Equals(settings) {
		t.Errorf("got %#v", checked.Inputs)
	}
}

func TestTheSchemaHasTheVersionOfTheBuild(t *testing.T) {
	t.Cleanup(func() { release = "" })
	for built, want := range map[string]string{
		"v1.2.0": "1.2.0", "v1.2.0-3-g1a2b3c4-dirty": "1.2.0-3-g1a2b3c4-dirty", "1234567": unreleased, "(devel)": unreleased,
	} {
		release = built
		response, err := getSchema(t.Context(), p.GetSchemaRequest{})
		must.Succeed(t, err)
		var got struct{ Name, Version string }
		must.Succeed(t, json.Unmarshal([]byte(response.Schema), &got))
		if got.Name != wire.Package || got.Version != want {
			t.Errorf("%s: got %+v, want the version %s", built, got, want)
		}
	}
}
