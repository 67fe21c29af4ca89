package e2e

import (
	"encoding/json"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

func TestSoakGaps(t *testing.T) {
	harness.OnlyInSoak(t)
	s := harness.LightStack(t, 3)
	harness.Setup(t, "three workers", func(t *testing.T) { s.Up(t) })

	gap := harness.Step(t, "a scale-in takes the marked node, as its preview says", func(t *testing.T) {
		marked := workersBySlot(t)[1]
		annotation := `{"metadata": {"annotations": {"` + machine.RemoveFirstAnnotation + `": "true"}}}`
		_, err := s.Client(t).CoreV1().Nodes().Patch(t.Context(), marked, types.MergePatchType, []byte(annotation), metav1.PatchOptions{})
		must.Succeed(t, err)
		staying := slices.DeleteFunc(harness.VMs(t), func(vm harness.VM) bool { return vm.Name == marked })

		s.EditPool(func(p *spec.WorkerPool) { p.Replicas = new(2) })
		harness.WantSaid(t, s.Pulumi(t, "preview"), "general-1")
		mustHaveSlots(t, s, s.Up(t), 0, 2)
		harness.MustBeUntouched(t, staying)
		s.MustBeSettled(t)
	})
	rolled := harness.Step(t, "a roll leaves the gap", func(t *testing.T) {
		before := workersBySlot(t)
		s.EditPool(func(p *spec.WorkerPool) { p.Memory += spec.GiB })
		mustHaveSlots(t, s, s.Up(t), 0, 2)
		if after := workersBySlot(t); after[0] == before[0] || after[2] == before[2] {
			t.Errorf("the workers were %v, and are %v", before, after)
		}
	}, gap)
	grown := harness.Step(t, "growth fills the gap", func(t *testing.T) {
		s.EditPool(func(p *spec.WorkerPool) { p.Replicas = new(3) })
		mustHaveSlots(t, s, s.Up(t), 0, 1, 2)
		s.MustBeWhole(t)
	}, rolled)
	harness.Step(t, "an autoscaled pool keeps the size that a scaling update gives it", func(t *testing.T) {
		s.EditPool(func(p *spec.WorkerPool) { p.Replicas, p.Autoscale = nil, &spec.Autoscale{Max: 5} })
		mustHaveSlots(t, s, s.Up(t), 0, 1, 2)

		scale := override.Scale{Targets: map[string]int{"": 2}, Remove: []string{workersBySlot(t)[0]}}
		text, err := json.Marshal(override.Override{KeepHealthy: true, Scale: map[string]override.Scale{"general": scale}})
		must.Succeed(t, err)
		t.Setenv(override.Variable, string(text))
		mustHaveSlots(t, s, s.Up(t), 1, 2)
		t.Setenv(override.Variable, "")
		mustHaveSlots(t, s, s.Up(t, "--expect-no-changes"), 1, 2)
		s.Destroy(t)
	}, grown)
}

func workersBySlot(t *testing.T) map[int]string {
	workers := map[int]string{}
	for _, name := range harness.InPool(harness.VMNames(t), "general") {
		workers[machine.SlotIndex(name)] = name
	}
	return workers
}

// mustHaveSlots wants one VM and one Node in each slot of the pool general, and no other, after the update that printed output.
func mustHaveSlots(t *testing.T, s *harness.Stack, output string, want ...int) {
	t.Helper()
	var slots []int
	for _, name := range harness.InPool(harness.VMNames(t), "general") {
		slots = append(slots, machine.SlotIndex(name))
	}
	slices.Sort(slots)
	if !slices.Equal(slots, want) {
		t.Fatalf("the VMs %q do not fill the slots %d; the update said:\n%s", harness.VMNames(t), want, output)
	}
	var nodes []string
	for _, node := range harness.ListNodes(t, s.Client(t)) {
		nodes = append(nodes, node.Name)
	}
	harness.MustEqual(t, "nodes", nodes, harness.VMNames(t))
}
