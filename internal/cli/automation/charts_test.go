package automation

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/plan/forecast"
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
		f, err := s.previewDespiteCharts(file, func(excluded []string) error {
			runs, last = runs+1, excluded
			return errors.Join(forecast.Forecast{UnchangedCharts: test.unchanged}.Write(file), test.outcomes[runs-1])
		})
		if runs != len(test.outcomes) || !errors.Is(err, test.outcomes[runs-1]) || (len(last) > 0) != (runs == 2) {
			t.Errorf("%s: got %v after %d previews, the last without %v", name, err, runs, last)
		}
		if err == nil && (!slices.Equal(f.Excluded(), last) || warned != (runs == 2)) {
			t.Errorf("%s: the update would leave out %v, and its plan %v", name, f.Excluded(), last)
		}
	}
}
