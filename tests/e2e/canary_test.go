package e2e

import (
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/tests/harness"
)

// TestSoakCanary rolls two workers in separate updates, while a change to the control plane waits and is then taken back.
func TestSoakCanary(t *testing.T) {
	s := harness.SoakStack(t, "canary", 1, 2)
	cli := harness.BuiltCLI(t, s)
	const (
		controlPlane, first, second = "canary-cp-0-g1", "canary-general-0-g1", "canary-general-1-g1"
		label                       = "example.test/size"
	)
	// mustReplace runs a command that gives the named machines successors, and leaves all others as they are.
	mustReplace := func(t *testing.T, run func(), names ...string) {
		t.Helper()
		before := harness.VMs(t)
		run()
		harness.MustBeUntouched(t, slices.DeleteFunc(before, func(vm harness.VM) bool { return slices.Contains(names, vm.Name) }))
		after := harness.VMNames(t)
		if len(after) != 3 || slices.ContainsFunc(names, func(name string) bool { return slices.Contains(after, name) }) {
			t.Fatalf("the VMs are %v, and %v should have been replaced", after, names)
		}
	}
	mustBeLabelled := func(t *testing.T, want int) {
		t.Helper()
		var labelled []string
		for _, node := range harness.ListNodes(t, s.Client(t)) {
			if node.Labels[label] != "" {
				labelled = append(labelled, node.Name)
			}
		}
		if len(labelled) != want || slices.Contains(labelled, second) {
			t.Errorf("%v have the new label, and %d new nodes should", labelled, want)
		}
	}

	harness.Setup(t, "create", func(t *testing.T) { cli.Exits(t, 0, "up --yes", "up to date") })
	harness.Setup(t, "a canary", func(t *testing.T) {
		s.EditPool(func(p *spec.WorkerPool) {
			p.Network.SearchDomains, p.Labels = []string{"rolled.example.test"}, map[string]string{label: "new"}
			p.MaxSurge, p.MaxSurgePercent = nil, new(100)
		})
		mustReplace(t, func() { cli.Exits(t, 0, "up --yes --nodes 1", "work still to do") }, first)
		mustBeLabelled(t, 1)
		cli.Shows(t, 0, "status", "Still to do: replace "+second, "searchDomains changed", "the next `slipway up`")
	})
	harness.Setup(t, "a pause holds, and is no drift", func(t *testing.T) {
		s.EditPool(func(p *spec.WorkerPool) { p.Paused = true })
		mustReplace(t, func() { cli.Exits(t, 0, "up --yes", "work still to do") })
		mustBeLabelled(t, 1)
		cli.Shows(t, 0, "drift --detailed-exitcode", "nothing changes; 1 held back", "the pool general is paused")
	})
	harness.Setup(t, "one pool resumes, and the control plane waits", func(t *testing.T) {
		s.EditPool(func(p *spec.WorkerPool) { p.Paused = false })
		s.ControlPlane.Network.SearchDomains = []string{"waiting.example.test"}
		cli.Exits(t, 1, "up --yes --pool genral", "its pools are cp, general")
		mustReplace(t, func() { cli.Exits(t, 0, "up --yes --pool general", "work still to do") }, second)
		mustBeLabelled(t, 2)
		cli.Shows(t, 0, "status", "Still to do: replace "+controlPlane)
	})
	harness.Step(t, "taking the waiting change back replaces nothing", func(t *testing.T) {
		s.ControlPlane.Network.SearchDomains = nil
		mustReplace(t, func() { cli.Exits(t, 0, "up --yes", "up to date") })
		s.MustBeWhole(t)
	})
	harness.Step(t, "destroy", func(t *testing.T) { s.Destroy(t) })
}
