package automation

import (
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/provider/wire"
)

// chartFailure ends the Kubernetes plugin's error for a chart that it cannot load.
const chartFailure = "check the chart name and repository configuration"

// previewDespiteCharts runs a preview, and returns what its planners have published. If it fails for want of a chart, it
// runs once more without the releases that do not change: the plugin fetches their charts too, unless they are excluded.
func (s *Stack) previewDespiteCharts(p prepared, preview func(excluded []string) error) ([]forecast.Forecast, error) {
	failure := preview(nil)
	first, err := forecast.ReadAll(p.forecastFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, failure
	}
	if failure == nil {
		return first, err
	}

	unchanged := map[string][]string{}
	var fields []string
	for i, f := range first {
		first[i].SkipsCharts = true
		unchanged[f.Cluster] = f.UnchangedCharts
		fields = append(fields, f.UnchangedCharts...)
	}
	if len(fields) == 0 || !strings.Contains(failure.Error(), chartFailure) {
		return nil, failure
	}
	// The first preview may have ended before every cluster had its forecast.
	for _, record := range p.records {
		if _, published := unchanged[record.Name()]; !published {
			first = append(first, forecast.Forecast{Cluster: record.Name()})
		}
	}
	if err := preview(excludedReleases(first, p.resources)); err != nil {
		return nil, err
	}
	warning := "A chart cannot be fetched, so these stay as they are: " + strings.Join(fields, ", ") + ". " + failure.Error()
	s.Report(Event{Warning: true, Message: warning})
	second, err := forecast.ReadAll(p.forecastFile)
	for i, f := range second {
		second[i].UnchangedCharts, second[i].SkipsCharts = unchanged[f.Cluster], true
	}
	return second, err
}

// excludedReleases is the value of Pulumi's --exclude. A forecast's patterns match the releases of any cluster, so with
// several clusters they are narrowed to the releases that are deleted with that one.
func excludedReleases(forecasts []forecast.Forecast, resources []apitype.ResourceV3) (excluded []string) {
	if len(forecasts) == 1 {
		return forecasts[0].Excluded()
	}
	clusterOf := map[resource.URN]any{}
	for _, stored := range resources {
		if wire.CurrentType(stored.Type) == wire.IdentityType {
			clusterOf[stored.URN] = stored.Inputs["name"]
		}
	}
	for _, f := range forecasts {
		for _, stored := range resources {
			matches := func(pattern string) bool { return matchesURN(pattern, stored.URN) }
			if stored.Type == releaseType && clusterOf[stored.DeletedWith] == f.Cluster && slices.ContainsFunc(f.Excluded(), matches) {
				excluded = append(excluded, string(stored.URN))
			}
		}
	}
	return excluded
}

// matchesURN reads a pattern as Pulumi does.
func matchesURN(pattern string, urn resource.URN) bool {
	expression := strings.NewReplacer(`\*\*`, ".*", `\*`, "[^:]*").Replace(regexp.QuoteMeta(pattern))
	return regexp.MustCompile("^" + expression + "$").MatchString(string(urn))
}
