package tests

import (
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
)

// balancedControlPlanes keeps the usual run short. A single one is also the harder case for a balancer, which
// has nothing else to fall back on.
func balancedControlPlanes() int {
	if *soak {
		return 3
	}
	return 1
}

// rollWithoutAFailure replaces every control plane, and nothing else, under a client that forgives nothing.
func (s *stack) rollWithoutAFailure(t *testing.T) {
	old := inPool(vmNames(t), spec.ControlPlanePool)
	others := slices.DeleteFunc(vms(t), func(vm vm) bool { return slices.Contains(old, vm.Name) })
	s.ControlPlane.CPUs++
	knocker := startKnocker(t, s)
	s.up(t)
	knocker.finishFlawless(t, "reads through "+string(s.Endpoint.Type)+" during the roll")

	if slices.ContainsFunc(vmNames(t), func(name string) bool { return slices.Contains(old, name) }) {
		t.Fatalf("of %v some were not replaced: %v", old, vmNames(t))
	}
	mustBeUntouched(t, others)
	s.mustBeWhole(t)
}
