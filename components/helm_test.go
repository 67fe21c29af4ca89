package components_test

import (
	"slices"
	"testing"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
)

func TestAChartWithNoVersionKeepsTheOneThatIsInstalled(t *testing.T) {
	const repository = "https://charts.example.test"
	e := new(engine).up(t, spectest.Cluster(t, func(c *components.Spec) {
		c.Addons = map[string]components.Addon{
			"unstated": {Chart: &components.Chart{Name: "proxy", Repository: repository}},
			"untagged": {Chart: &components.Chart{Name: "oci://charts.example.test:5000/proxy"}},
			"tagged":   {Chart: &components.Chart{Name: "oci://charts.example.test:5000/proxy:4.2.0"}},
			"stated":   {Chart: &components.Chart{Name: "proxy", Repository: repository, Version: "4.2.0"}},
		}
	}))
	for name, want := range map[string]bool{"unstated": true, "untagged": true, "tagged": false, "stated": false} {
		if kept := slices.Contains(e.named(t, releaseType, "c."+name).RegisterRPC.GetIgnoreChanges(), "version"); kept != want {
			t.Errorf("%s keeps its version: %t", name, kept)
		}
	}
}
