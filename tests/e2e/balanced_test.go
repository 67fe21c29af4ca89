package e2e

import (
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/tests/harness"
)

// balancedControlPlanes keeps the usual run short. A single one is also the harder case for a balancer, which
// has nothing else to fall back on.
func balancedControlPlanes() int {
	if harness.InSoak() {
		return 3
	}
	return 1
}

// rollWithoutAFailure replaces every control plane, and nothing else, under a client that forgives nothing.
func rollWithoutAFailure(t *testing.T, s *harness.Stack) {
	old := harness.InPool(harness.VMNames(t), spec.ControlPlanePool)
	others := slices.DeleteFunc(harness.VMs(t), func(vm harness.VM) bool { return slices.Contains(old, vm.Name) })
	s.ControlPlane.CPUs++
	reader := harness.StartReader(t, s)
	s.Up(t)
	reader.FinishFlawless(t, "reads through "+string(s.Endpoint.Type)+" during the roll")

	if slices.ContainsFunc(harness.VMNames(t), func(name string) bool { return slices.Contains(old, name) }) {
		t.Fatalf("of %v some were not replaced: %v", old, harness.VMNames(t))
	}
	harness.MustBeUntouched(t, others)
	s.MustBeWhole(t)
}
