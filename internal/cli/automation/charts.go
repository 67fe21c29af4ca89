package automation

import (
	"strings"

	"github.com/slipway/slipway/internal/plan/forecast"
)

// chartFailure ends the Kubernetes plugin's error for a chart that it cannot load.
const chartFailure = "check the chart name and repository configuration"

// previewDespiteCharts runs a preview, whose ledger writes the file. If that fails for want of a chart, it runs once more
// without the releases that do not change: the plugin fetches their charts too, unless they are excluded.
func (s *Stack) previewDespiteCharts(file string, preview func(excluded []string) error) (forecast.Forecast, error) {
	failure := preview(nil)
	f, err := forecast.Read(file)
	switch {
	case failure == nil:
		return f, err
	case err != nil || len(f.UnchangedCharts) == 0 || !strings.Contains(failure.Error(), chartFailure):
		return forecast.Forecast{}, failure
	}

	f.SkipsCharts = true
	if err := preview(f.Excluded()); err != nil {
		return forecast.Forecast{}, err
	}
	s.Report(Event{Warning: true, Message: "A chart cannot be fetched, so these stay as they are: " + strings.Join(f.UnchangedCharts, ", ") + ". " + failure.Error()})
	again, err := forecast.Read(file)
	again.UnchangedCharts, again.SkipsCharts = f.UnchangedCharts, true
	return again, err
}
