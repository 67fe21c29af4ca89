package planner

import (
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/machine"
)

func autoscale(least, most int) edit {
	return general(func(p *spec.WorkerPool) { p.Replicas, p.Autoscale = nil, &spec.Autoscale{Min: least, Max: most} })
}

func fixedAt(n int) edit {
	return general(func(p *spec.WorkerPool) { p.Replicas, p.Autoscale = &n, nil })
}

func scaling(scale override.Scale) SlotInput {
	return SlotInput{KeepHealthy: true, Scale: map[string]override.Scale{"general": scale}}
}

func target(n int, remove ...string) SlotInput {
	return scaling(override.Scale{Targets: map[string]int{"": n}, Remove: remove})
}

// choose settles the slots for the next plan as a program does, which reads the nodes only if it must.
func (w *world) choose(in SlotInput) []int {
	in.Cluster, in.Last, in.VMs = w.Cluster, w.Last, w.VMs
	if in.NeedsNodes() {
		in.Nodes = w.Health.Nodes
	}
	slots := ChooseSlots(in)
	w.Cluster, w.KeepHealthy, w.Scope.Pools, w.Scaled = w.Cluster.WithSlots(slots), in.KeepHealthy, in.Pools, nil
	for pool := range in.Scale {
		w.Scaled = append(w.Scaled, pool)
	}
	return slots["general"]
}

func (w *world) expectSlots(in SlotInput, want ...int) {
	w.t.Helper()
	if got := w.choose(in); !slices.Equal(got, want) {
		w.t.Errorf("got the slots %d, want %d", got, want)
	}
}

func (w *world) mark(name string) {
	w.Health.Nodes[name] = machine.Node{Name: name, Ready: true, MarkedForRemoval: true}
}

// withGap has the workers 0, 2 and 3.
func withGap(t *testing.T) *world {
	w := running(t, workers(4))
	w.mark("prod-general-1-g1")
	w.edit(workers(3))
	w.expectSlots(SlotInput{}, 0, 2, 3)
	w.apply(w.plan())
	return w
}

func TestTheOrderOfAScaleIn(t *testing.T) {
	w := running(t, workers(8))
	w.lose("prod-general-0-g1")
	w.vm("prod-general-1-g1").Status.Phase = machine.Failed
	w.mark("prod-general-2-g1")
	w.kill(0, "prod-general-3-g1")
	w.Health.Nodes["prod-general-7-g1"] = machine.Node{Ready: true, Held: true}
	in := SlotInput{WithVolumes: map[string]bool{"prod-general-6-g1": true}}
	left := []int{0, 1, 2, 3, 4, 5, 6, 7}
	for _, goes := range []int{0, 1, 2, 3, 5, 4, 7, 6} {
		left = slices.DeleteFunc(left, func(slot int) bool { return slot == goes })
		w.edit(workers(len(left)))
		w.expectSlots(in, left...)
	}
}

func TestFailureDomainsStayEven(t *testing.T) {
	w := running(t, spectest.Racks, workers(6))
	w.mark("prod-general-2-g1")
	w.edit(workers(4))
	w.expectSlots(SlotInput{}, 0, 1, 3, 5)
	w.apply(w.plan())
	w.edit(workers(5))
	w.expectSlots(SlotInput{}, 0, 1, 3, 4, 5)
	w.edit(workers(7))
	w.expectSlots(SlotInput{}, 0, 1, 2, 3, 4, 5, 6)
}

func TestAGapStaysThroughARollAndIsFilledFirst(t *testing.T) {
	w := withGap(t)
	if in := (SlotInput{Cluster: w.Cluster, Last: w.Last}); in.NeedsVMs() || w.NeedsHealth() || !w.plan().SameMachines(w.Last) {
		t.Error("a pool with a gap is not at rest")
	}

	w.edit(biggerWorkers)
	w.expectSlots(SlotInput{}, 0, 2, 3)
	w.expectAdded("prod-general-0-g3 10.20.0.28", "prod-general-2-g3 10.20.0.29", "prod-general-3-g3 10.20.0.30")
	plan := w.plan()
	if entry, _ := plan.Entry(machine.Slot{Pool: "general", Index: 2}); !slices.Equal(entry.After, []int{0}) {
		t.Errorf("the slot 2 comes after %d", entry.After)
	}
	if last := plan.Forecast.Changes[2]; last.Node != "prod-general-3-g3" || last.Step != 3 {
		t.Errorf("the last change is %+v", last)
	}
	w.apply(plan)

	w.edit(workers(4))
	w.expectSlots(SlotInput{}, 0, 1, 2, 3)
	if entry := w.plan().Pools["general"][1]; !entry.New || entry.Reason != "" {
		t.Errorf("the gap gets %+v", entry)
	}
}

func TestAKilledScaleInKeepsItsChoice(t *testing.T) {
	for _, phase := range []machine.Phase{machine.Joined, machine.Leaving, machine.Left} {
		w := running(t, workers(3))
		w.mark("prod-general-0-g1")
		w.edit(workers(2))
		w.choose(SlotInput{})
		w.Last = w.plan()
		w.vm("prod-general-0-g1").Status.Phase = phase
		w.Health.Nodes["prod-general-0-g1"] = machine.Node{Ready: true}
		w.kill(0, "prod-general-2-g1")
		w.expectSlots(SlotInput{}, 1, 2)
		w.edit(workers(3))
		w.expectSlots(SlotInput{}, 0, 1, 2)
	}
}

func TestARecoveryFindsTheGapsInTheMarks(t *testing.T) {
	w := withGap(t)
	w.Last, w.Health = Plan{}, nil
	recovery := SlotInput{KeepHealthy: true, Takeover: true}
	w.expectSlots(recovery, 0, 2, 3)
	w.edit(workers(2))
	w.expectSlots(recovery, 0, 2)
	if surplus := w.plan().Surplus; !slices.Equal(surplus, []string{"prod-general-3-g1"}) {
		t.Errorf("the surplus is %q", surplus)
	}
	w.edit(autoscale(0, 9))
	w.expectSlots(recovery, 0, 2, 3)
	w.VMs = nil
	w.edit(fixedAt(2))
	w.expectSlots(recovery, 0, 1)
}

func TestANamedMachineGoesAndNoOther(t *testing.T) {
	w := running(t, workers(3))
	removal := scaling(override.Scale{Replicas: new(2), Remove: []string{"prod-general-1-g1"}})
	w.expectSlots(removal, 0, 2)
	w.Last = w.plan()
	w.expectSlots(removal, 0, 2)
	w.apply(w.plan())
	w.expectSlots(removal, 0, 2)

	w = running(t, workers(3))
	w.edit(replace("prod-general-1-g1"))
	w.apply(w.plan())
	w.expectSlots(removal, 0, 1, 2)
}

func TestOnlyAScaledPoolShrinksWithKeepHealthy(t *testing.T) {
	batch := func(n int) edit { return spectest.Pool("batch", func(p *spec.WorkerPool) { p.Replicas = &n }) }
	w := running(t, autoscale(0, 3), batch(2))
	w.edit(batch(1), biggerWorkers)
	w.expectSlots(target(2, "prod-general-0-g1"), 1, 2)
	plan := w.plan()
	if departing := w.Departing(plan); len(departing) != 1 || departing[0].String() != "prod-general-0-g1" {
		t.Errorf("%v leave", departing)
	}
	if changes := plan.Forecast.Changes; len(plan.Surplus) > 0 || len(changes) != 1 || changes[0].Reason != "workerPools.general is scaled to 2" {
		t.Errorf("the surplus is %q, and the changes are %+v", plan.Surplus, changes)
	}

	// What is left of a node whose VM is gone goes with its slot, or the next update would have work to do.
	w.apply(plan)
	w.lose("prod-general-1-g1")
	w.expectSlots(target(1), 2)
	if surplus := w.plan().Surplus; len(surplus) > 0 {
		t.Errorf("the surplus is %q", surplus)
	}
}

func TestAPoolThatIsLeftOutKeepsItsSize(t *testing.T) {
	w := withGap(t)
	w.lose("prod-general-2-g1")
	for _, replicas := range []int{1, 5} {
		w.edit(workers(replicas))
		w.expectSlots(SlotInput{Pools: []string{"cp"}}, 0, 2, 3)
		w.expectSlots(SlotInput{KeepHealthy: true}, 0, 2, 3)
	}
}

func TestAnUpdateKeepsAnAutoscaledPoolWithinItsBounds(t *testing.T) {
	w := &world{t: t, Input: Input{Cluster: spectest.Cluster(t, autoscale(2, 5))}}
	w.expectSlots(SlotInput{}, 0, 1)

	w = withGap(t)
	for _, step := range []struct {
		edit edit
		want []int
	}{
		{autoscale(0, 9), []int{0, 2, 3}},
		{autoscale(4, 9), []int{0, 1, 2, 3}},
		{autoscale(0, 2), []int{0, 2}},
		{fixedAt(3), []int{0, 2, 3}},
	} {
		w.edit(step.edit)
		w.expectSlots(SlotInput{}, step.want...)
	}
}

func TestTargetsAreClamped(t *testing.T) {
	w := withGap(t)
	w.edit(autoscale(1, 4))
	w.expectSlots(target(99), 0, 1, 2, 3)
	w.expectSlots(target(-5), 0)
	w.expectSlots(scaling(override.Scale{Remove: []string{"prod-general-0-g1"}}), 2, 3)
	// The fourth address is still the named machine's.
	w.expectSlots(target(4, "prod-general-0-g1"), 1, 2, 3)

	w = running(t, spectest.Racks, workers(3))
	w.edit(autoscale(0, 5))
	w.expectSlots(scaling(override.Scale{Targets: map[string]int{"a": 9, "b": 0, "c": 9}}), 0, 2, 3)
}

func TestAKilledRollThatDeletesFirstShrinksNoAutoscaledPool(t *testing.T) {
	w := withGap(t)
	w.edit(autoscale(0, 9), limits(0, 2), biggerWorkers)
	w.choose(SlotInput{})
	w.Last = w.plan()
	w.lose("prod-general-0-g1")
	w.vm("prod-general-2-g1").Status.Phase = machine.Leaving
	w.expectSlots(SlotInput{}, 0, 2, 3)
}

func TestAnAutoscaledPoolKeepsANodeThatFailedToDrain(t *testing.T) {
	w := withGap(t)
	w.edit(autoscale(0, 9))
	w.choose(target(2, "prod-general-2-g1"))
	w.Last = w.plan()
	w.expectSlots(SlotInput{}, 0, 2, 3)
	w.vm("prod-general-2-g1").Status.Phase = machine.Leaving
	w.expectSlots(SlotInput{}, 0, 3)
}
