package e2e

import (
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/tests/harness"
)

func TestSoakManyWorkers(t *testing.T) {
	harness.OnlyInSoak(t)
	const workers, bound = 12, 3
	s := harness.LightStack(t, 0)
	s.Up(t)
	grown := s.Change(t, "clones are bounded, whatever the engine allows", func(t *testing.T) {
		harness.Lab(t, "vcenter", "clone-delay", "2s")
		defer harness.Lab(t, "vcenter", "clone-delay", "0s")
		s.Bootstrap.ConcurrentClones = bound
		s.EditPool(func(p *spec.WorkerPool) { p.Replicas = new(workers) })
		harness.TakeLoad(t)
		s.Up(t, "--parallel", "32")
		if clones := harness.TakeLoad(t).Clones; clones != bound {
			t.Errorf("%d VMs were cloned at once, want %d", clones, bound)
		}
		s.MustBeWhole(t)
	})
	harness.Step(t, "most of them leave", func(t *testing.T) {
		s.EditPool(func(p *spec.WorkerPool) { p.Replicas = new(1) })
		s.Up(t)
		s.MustBeWhole(t)
		s.Destroy(t)
	}, grown)
}
