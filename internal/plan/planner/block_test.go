package planner

import (
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
)

func TestAScaleInGivesTheBlocksAddressesBack(t *testing.T) {
	w := running(t, controlPlanes(5), addresses(8))
	w.edit(controlPlanes(3))
	w.apply(w.plan())
	w.edit(workers(4))
	if block := w.plan().ControlPlaneBlock; len(block) != 4 {
		t.Errorf("three control planes hold %s", block)
	}
}

func TestAWorkerNeverTakesTheControlPlanesSpareAddress(t *testing.T) {
	w := running(t, general(func(p *spec.WorkerPool) { p.Network.Addresses = hosts(20, 29) }))
	w.edit(workers(6))
	plan := w.plan()
	if !slices.Equal(plan.ControlPlaneBlock, w.Last.ControlPlaneBlock) {
		t.Errorf("the block went from %s to %s", w.Last.ControlPlaneBlock, plan.ControlPlaneBlock)
	}
}

func TestAScaleInThatWouldCostTheQuorumIsRefusedUpFront(t *testing.T) {
	w := running(t)
	w.kill(0, "prod-cp-0-g1")
	w.edit(controlPlanes(1))
	w.expectRefusal(problem("controlPlane", "prod-cp-0-g1", "replace"))
}
