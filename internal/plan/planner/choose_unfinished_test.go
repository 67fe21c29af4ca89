package planner

import (
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/config/override"
)

func TestASuccessorThatHasNoVMYetCanBeNamedForRemoval(t *testing.T) {
	w := running(t, workers(3))
	w.edit(replace("prod-general-1-g1"))
	w.Last = w.plan()
	successor := w.Last.Pools["general"][1].Name
	w.expectSlots(scaling(override.Scale{Replicas: new(2), Remove: []string{successor}}), 0, 2)
}

func TestAScaleInSparesAServingNodeThatVCenterCannotReach(t *testing.T) {
	w := running(t, workers(3))
	w.vm("prod-general-2-g1").Disconnected = true
	w.edit(workers(2))
	w.expectSlots(SlotInput{}, 0, 2)
}

func TestWithoutVCenterOnlyAnAutoscaledPoolKeepsWhatARecoveryFound(t *testing.T) {
	w := running(t, workers(1))
	w.Last.Surplus = []string{"prod-general-4-g1"}
	expect := func(want ...int) {
		t.Helper()
		if got := ChooseSlots(SlotInput{Cluster: w.Cluster, Last: w.Last}.AsPlanned())["general"]; !slices.Equal(got, want) {
			t.Errorf("got the slots %d, want %d", got, want)
		}
	}
	expect(0)
	w.edit(autoscale(0, 9))
	expect(0, 4)
}
