package provider_test

import (
	"testing"

	"github.com/slipway/slipway/internal/provider/wire"
)

func TestNoChartAndNoReleaseStopsARepair(t *testing.T) {
	w := newChartWorld(t).builtWithNoRecord()
	w.edit = func(in *wire.MachinePlanInputs) { in.KeepHealthy, in.Scope.Repair = true, true }
	w.releases.Delete("shop")
	w.repository.Close()
	w.wantNoChange()
}
