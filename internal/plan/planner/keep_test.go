package planner

import (
	"slices"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
)

// loseState leaves the cluster to a recovery with other settings.
func (w *world) loseState(edits ...edit) {
	w.edit(edits...)
	w.Last, w.Stored, w.KeepHealthy = Plan{}, map[string]bool{}, true
}

func TestARecoveryKeepsEveryMachineWhateverTheSettings(t *testing.T) {
	w := running(t, version("v1.34.1"))
	w.kill(time.Hour, "prod-general-0-g1")
	w.loseState(version("v1.33.2"), newTemplate, controlPlanes(1), workers(1))
	w.wantChanges()
	plan := w.plan()
	if want := []string{"prod-cp-1-g1", "prod-cp-2-g1", "prod-general-1-g1"}; !slices.Equal(plan.Surplus, want) {
		t.Errorf("%v stay without a slot, want %v", plan.Surplus, want)
	}
	if entry := plan.Pools["general"][0]; entry.Adopted != "uuid of prod-general-0-g1" || len(w.Departing(plan)) > 0 {
		t.Errorf("got %+v, and %v go", entry, w.Departing(plan))
	}
}

func TestARecoveryReplacesAControlPlaneThatIsNoMember(t *testing.T) {
	w := running(t)
	w.Health.Members = w.Health.Members[:2]
	w.loseState()
	w.wantChanges("1 replace prod-cp-2-g2 [prod-cp-2-g1]: it is no longer a member of etcd")
}

func TestARecoveryRebuildsNoMachineWithAVersionThatDoesNotFit(t *testing.T) {
	for lost, settings := range map[string]string{"prod-cp-1-g1": "v1.33.2", "prod-cp-2-g1": "v1.34.2", "prod-general-0-g1": "v1.35.0"} {
		w := running(t, version("v1.34.1"))
		w.lose(lost)
		w.loseState(version(settings))
		w.expectRefusal(spec.Problem{Field: "kubernetesVersion", Message: "would be rebuilt with " + settings, Remedy: "v1.34.1"})
	}
}

func TestAnAdoptedMachineStaysSoWhateverBecomesOfThePlan(t *testing.T) {
	w := running(t)
	w.loseState()
	w.Last, w.KeepHealthy = w.plan(), false
	// A roll is planned, stops before it has touched anything, and is taken back.
	w.edit(biggerWorkers)
	w.Last = w.plan()
	w.edit(smallerWorkers)
	w.wantAdopted("general", 1, "prod-general-1-g1")
	w.Last = Plan{}
	w.wantAdopted("general", 1, "prod-general-1-g1")
}

func TestARecoveryRecordsWhatIsLeftOfAMachineWithoutASlot(t *testing.T) {
	w := running(t)
	w.lose("prod-general-1-g1")
	w.loseState(workers(1))
	if got := w.plan().Surplus; !slices.Equal(got, []string{"prod-general-1-g1"}) {
		t.Errorf("got %v", got)
	}
}
