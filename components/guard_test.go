package components_test

import (
	"testing"

	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/provider/wire"
)

// The SDK learns of a component's children in the background, so a dependency on the component itself
// misses some of them in some runs.
func TestTheGuardIsDeletedBeforeEveryNodeInEveryRun(t *testing.T) {
	for run := 0; run < 30 && !t.Failed(); run++ {
		e := new(engine).up(t, spectest.Cluster(t))
		e.wantWaits(t, e.named(t, guardType, "c"), wire.NodeType, "c.cp-0", "c.cp-1", "c.cp-2", "c.general-0", "c.general-1")
	}
}
