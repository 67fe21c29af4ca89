package provider

import (
	"testing"

	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestARecoveryThatRestoresAppliesTheReleasesThatItsStateHas(t *testing.T) {
	shop := wire.Release{Namespace: "shop", Name: "shop"}
	charts := []*chart{{field: "addons.shop.chart"}}
	charts[0].Namespace, charts[0].Name, charts[0].Version = shop.Namespace, shop.Name, "1.0.0"
	g := &planning{recovering: true}
	g.in.Contents.StoredReleases = []wire.StoredRelease{{Release: shop, Version: "1.0.0"}}
	g.in.Contents.Releases = []wire.WantedRelease{{Release: shop}}
	for restoring, want := range map[bool]int{true: 1, false: 0} {
		var plan wire.Plan
		plan.Initializing, plan.Retries = restoring, map[string]int{}
		must.Succeed(t, g.keepReleases(t.Context(), charts, &plan).Err())
		if got := plan.Retries[shop.String()]; got != want {
			t.Errorf("restoring: %t; Helm runs again %d times, want %d", restoring, got, want)
		}
	}
}
