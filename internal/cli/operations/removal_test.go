package operations

import (
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/plan/machine"
)

func TestARemovalNamesTheVMsThatAnEarlierOneDroppedFromState(t *testing.T) {
	f := Forecast{Cluster: "shop", Removed: true, Changes: []Change{{Action: Remove, Old: []string{"shop-a-0-g1"}}}}
	got := withUnrecordedVMs(f, map[string]machine.VM{"shop-a-0-g1": {}, "shop-cp-0-g1": {}}).Retired()
	if want := []string{"shop-a-0-g1", "shop-cp-0-g1"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
