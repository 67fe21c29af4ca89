package provider_test

import (
	"os"
	"path/filepath"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func inRecovery(in *wire.MachinePlanInputs)     { in.KeepHealthy, in.Recovery = true, &wire.Recovery{} }
func keepingHealthy(in *wire.MachinePlanInputs) { in.KeepHealthy = true }

func (w *chartWorld) editShop(edit func(*spec.Chart)) {
	shop := w.charts.Addons["shop"]
	edit(&shop)
	w.charts.Addons["shop"] = shop
}

// runShop gives the cluster the shop's release at a version.
func (w *chartWorld) runShop(version string) {
	shop := w.charts.Addons["shop"]
	shop.Version = version
	w.releases.Store("shop", shop)
}

// record runs an update that must change the plan, and leaves the releases as they are.
func (w *chartWorld) record() {
	w.t.Helper()
	diff, err := w.diff(true)
	must.Succeed(w.t, err)
	wantDiff(w.t, diff, map[string]p.DiffKind{"cluster": p.Update})
	instance := w.start(w.config, true)
	checked, err := instance.Check(w.ctx, p.CheckRequest{Urn: urn(wire.MachinePlanType), Inputs: following(w.t, w.state, w.inputs())})
	must.Succeed(w.t, err)
	request := p.UpdateRequest{Urn: urn(wire.MachinePlanType), Inputs: checked.Inputs, State: properties(w.t, w.state)}
	updated, err := instance.Update(w.ctx, request)
	must.Succeed(w.t, err)
	w.state = typed[wire.MachinePlanState](w.t, updated.Properties)
}

func TestBothUpdatesOfARecoveryHoldARangeAtTheVersionThatRuns(t *testing.T) {
	w := newChartWorld(t).builtWithNoRecord()
	w.editShop(func(c *spec.Chart) { c.Version = "^1.0.0" })
	w.runShop("1.2.0")
	for i, edit := range []func(*wire.MachinePlanInputs){inRecovery, keepingHealthy} {
		w.edit = edit
		w.record()
		if plan := w.state.Plan; plan.Versions[wire.VersionKey("addons.shop.chart", "^1.0.0")] != "1.2.0" || plan.Recovering != (i == 0) {
			t.Errorf("update %d: got %+v", i+1, plan.ChartPlan)
		}
	}
	w.edit = nil
	w.wantNoChange()
}

func TestAnUpdateThatKeepsWhatIsHealthyChangesAndUninstallsNoRelease(t *testing.T) {
	w := newChartWorld(t).builtWithNoRecord()
	w.editShop(func(c *spec.Chart) { c.Values = spec.Values{"size": 3} })
	w.edit = func(in *wire.MachinePlanInputs) {
		keepingHealthy(in)
		in.Contents.StoredReleases = []wire.StoredRelease{{Release: wire.Release{Namespace: "old", Name: "old"}}}
	}
	_, err := w.diff(true)
	must.Fail(t, err, "addons.shop.chart: has another version or other values", "lacks the release old/old")
}

func TestARecoveryTakesNoLocalChartBack(t *testing.T) {
	w, dir := newChartWorld(t).builtWithNoRecord(), t.TempDir()
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "Chart.yaml"), []byte("name: shop\nversion: 1.0.0\n"), 0o600))
	w.editShop(func(c *spec.Chart) { c.Name, c.Repository = dir, "" })
	w.edit = inRecovery
	w.runShop("1.2.0")
	_, err := w.diff(true)
	must.Fail(t, err, "has the version 1.0.0", "the cluster runs 1.2.0")
	w.runShop("1.0.0")
	w.record()
}

func TestARecoveryThatCannotSeeTheReleasesStops(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for the API")
	}
	w := newChartWorld(t).builtWithNoRecord()
	w.edit, w.broken = inRecovery, true
	_, err := w.diff(true)
	must.Fail(t, err, "a recovery cannot tell", "Run it again")
}
