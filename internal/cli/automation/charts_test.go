package automation

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/provider/wire"
)

func TestAPreviewGoesOnOnlyWithoutChartsThatDoNotChange(t *testing.T) {
	away, other := errors.New("no such host; "+chartFailure+"."), errors.New("the datastore is full")
	network := []string{"cni.flannel"}
	for name, test := range map[string]struct {
		unchanged []string
		// outcomes are those of each preview.
		outcomes []error
	}{
		"all is well":                     {network, []error{nil}},
		"an unchanged chart is away":      {network, []error{away, nil}},
		"a changed chart is away as well": {network, []error{away, away}},
		"every chart changes":             {nil, []error{away}},
		"something else fails":            {network, []error{other}},
	} {
		file, runs, warned := filepath.Join(t.TempDir(), "forecast.json"), 0, false
		var last []string
		s := &Stack{Report: func(event Event) { warned = event.Warning }}
		f, err := s.previewDespiteCharts(prepared{forecastFile: file}, func(excluded []string) error {
			runs, last = runs+1, excluded
			return errors.Join(forecast.Append(file, forecast.Forecast{UnchangedCharts: test.unchanged}), test.outcomes[runs-1])
		})
		if runs != len(test.outcomes) || !errors.Is(err, test.outcomes[runs-1]) || (len(last) > 0) != (runs == 2) {
			t.Errorf("%s: got %v after %d previews, the last without %v", name, err, runs, last)
		}
		if err == nil && (!slices.Equal(f[0].Excluded(), last) || warned != (runs == 2)) {
			t.Errorf("%s: the update would leave out %v, and its plan %v", name, f[0].Excluded(), last)
		}
	}
}

func TestOneClustersUnchangedChartDoesNotHoldBackAnothers(t *testing.T) {
	var resources []apitype.ResourceV3
	for _, name := range []string{"east", "west"} {
		identity := resource.NewURN("a", "b", wire.FoundationType, wire.IdentityType, name)
		release := resource.NewURN("a", "b", "slipway:index:ControlPlane", releaseType, name+".cp-cni")
		resources = append(resources,
			apitype.ResourceV3{URN: identity, Type: wire.IdentityType, Inputs: map[string]any{"name": name}},
			apitype.ResourceV3{URN: release, Type: releaseType, DeletedWith: identity})
	}
	forecasts := []forecast.Forecast{{Cluster: "east", UnchangedCharts: []string{"cni.flannel"}, SkipsCharts: true}, {Cluster: "west", SkipsCharts: true}}
	if got := excludedReleases(forecasts, resources); !slices.Equal(got, []string{string(resources[1].URN)}) {
		t.Errorf("got %v", got)
	}
}
