package planner

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

func (w *world) wantChanges(want ...string) {
	w.t.Helper()
	var got []string
	for _, c := range w.plan().Forecast.Changes {
		got = append(got, fmt.Sprintf("%d %s %s %v: %s", c.Step, c.Action, c.Node, c.Old, c.Reason))
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("got  %q\nwant %q", got, want)
	}
}

// wantAdopted also wants the next plan, made once this one is carried out, to change nothing.
func (w *world) wantAdopted(pool string, index int, name string) {
	w.t.Helper()
	plan := w.plan()
	if entry := plan.Pools[pool][index]; entry.Name != name || entry.New || entry.Adopted != "uuid of "+name {
		w.t.Errorf("got %+v", entry)
	}
	w.apply(plan)
	if next := w.plan(); !next.SameMachines(plan) || len(next.Forecast.Changes) > 0 {
		w.t.Errorf("the next plan is %+v", next)
	}
}

var smallerWorkers = general(func(p *spec.WorkerPool) { p.CPUs-- })

func TestARevertKeepsTheMachineThatWasNeverTouched(t *testing.T) {
	for _, phase := range []machine.Phase{machine.Cloned, machine.Joining, machine.Failed, machine.Joined, machine.Left} {
		w := running(t)
		w.edit(biggerWorkers)
		w.begin("general", 0, phase)
		w.edit(smallerWorkers)
		w.wantChanges("1 remove  [prod-general-0-g2]: the replacement of prod-general-0-g1 is taken back")
		w.wantAdopted("general", 0, "prod-general-0-g1")
	}
}

func TestARevertBeforeTheCloneKeepsTheMachine(t *testing.T) {
	w := running(t)
	w.edit(biggerWorkers)
	w.begin("general", 0, machine.Cloned)
	w.lose("prod-general-0-g2")
	w.edit(smallerWorkers)
	w.wantChanges("1 resume prod-general-0-g1 []: the replacement of prod-general-0-g1 is taken back")
	w.wantAdopted("general", 0, "prod-general-0-g1")
}

func TestAVMThatComesBackBeforeItsSuccessorExistsIsKept(t *testing.T) {
	const name = "prod-general-0-g1"
	w := running(t)
	away := *w.vm(name)
	w.lose(name)
	w.Last = w.plan()
	w.VMs = append(w.VMs, away)
	w.wantAdopted("general", 0, name)
}

func TestARevertGivesTheFailedMachinesAddressToTheSlotThatHadRolled(t *testing.T) {
	w := running(t, addresses(7))
	w.edit(biggerWorkers)
	w.begin("general", 0, machine.Joined)
	w.lose("prod-general-0-g1")
	w.Health.Nodes["prod-general-0-g2"] = machine.Node{Ready: true}
	w.begin("general", 1, machine.Failed)
	w.edit(smallerWorkers)
	w.wantChanges("1 remove  [prod-general-1-g3]: the replacement of prod-general-1-g1 is taken back",
		"2 replace prod-general-0-g4 [prod-general-0-g2]: workerPools.general.cpus changed from 3 to 2")
}

func TestARevertDoesNotFallBackOnAMachineThatIsUnfit(t *testing.T) {
	const name = "prod-general-0-g1"
	for title, harm := range map[string]func(*world){
		"NotReady":     func(w *world) { w.kill(time.Minute, name) },
		"half drained": func(w *world) { w.vm(name).Status.Phase = machine.Leaving },
		"named":        func(w *world) { w.edit(replace(name)) },
	} {
		w := running(t)
		w.edit(biggerWorkers)
		w.begin("general", 0, machine.Failed)
		w.edit(smallerWorkers)
		harm(w)
		if entry := w.plan().Pools["general"][0]; !entry.New || entry.Adopted != "" {
			t.Errorf("%s: got %+v", title, entry)
		}
	}
}

func TestAnOldStateTakesInTheMachinesThatCameAfterIt(t *testing.T) {
	w := running(t)
	old := w.Last
	w.edit(replace("prod-general-0-g1"), workers(3))
	w.apply(w.plan())
	w.Last = old

	w.edit(workers(2))
	w.expectRefusal(problem("workerPools.general", "has no place for prod-general-2-g2", "at least 3 replicas"))
	w.edit(workers(3))
	w.wantChanges("1 resume prod-general-0-g2 []: the stack's state is older than this machine",
		"1 resume prod-general-2-g2 []: the stack's state is older than this machine")
	w.wantAdopted("general", 0, "prod-general-0-g2")
}
