package tests

import (
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

// TestHAProxy also lends its cluster to the tests of extras and of an external control plane.
func TestHAProxy(t *testing.T) {
	s := newStack(t, "hap", balancedControlPlanes(), 1)
	s.Endpoint = spec.Endpoint{Type: spec.EndpointHAProxy, Host: s.Endpoint.Host, Port: 443}
	s.addExtras()
	step(t, "create", func(t *testing.T) {
		s.up(t)
		s.mustBeWhole(t)
		if holder := holderOf(t, s.Endpoint.Host); poolOf(s.Name, holder) != spec.BalancerPool {
			t.Errorf("%s holds the address", holder)
		}
		s.mustBeSettled(t)
	})
	step(t, "extras arrive as they were written, and stay secret", s.checkExtras)
	soakStep(t, "no request fails in a roll of the control plane", func(t *testing.T) {
		s.rollWithoutAFailure(t)
		bindings, err := s.client(t).RbacV1().ClusterRoleBindings().List(t.Context(), metav1.ListOptions{})
		must.Succeed(t, err)
		for _, binding := range bindings.Items {
			if strings.HasPrefix(binding.Name, "slipway:") && !strings.HasPrefix(binding.Name, "slipway:kubeconfig:") {
				t.Errorf("%s is left over", binding.Name)
			}
		}
	})
	soakStep(t, "another stack's workers come and go", s.hostWorkers)
	soakStep(t, "the balancers roll", s.rollBalancers)
	soakStep(t, "lost balancers and a lost worker are replaced by one update", func(t *testing.T) {
		for _, name := range slices.Concat(inPool(vmNames(t), spec.BalancerPool), inPool(vmNames(t), "general")) {
			lab(t, "vm", "delete", name)
		}
		s.up(t)
		s.mustBeWhole(t)
	})
	step(t, "the API outlives the balancer that holds its address", func(t *testing.T) {
		holder, writer := holderOf(t, s.Endpoint.Host), startWriter(t, s.client(t), "failover")
		time.Sleep(time.Second)
		lab(t, "vm", "off", holder)
		time.Sleep(7 * time.Second)
		writer.finish(t, "API writes", 5*time.Second)
	})
	step(t, "destroy", func(t *testing.T) { s.destroy(t) })
}

func (s *stack) rollBalancers(t *testing.T) {
	old := inPool(vmNames(t), spec.BalancerPool)
	nodes := slices.DeleteFunc(vms(t), func(vm vm) bool { return slices.Contains(old, vm.Name) })
	s.Endpoint.HAProxy = &spec.HAProxy{CPUs: 1}
	knocker := startKnocker(t, s)
	s.up(t)
	// Requests that are under way when the address moves are lost with their connections.
	knocker.finish(t, "reads while the balancers roll", 2*time.Second)
	if slices.ContainsFunc(vmNames(t), func(name string) bool { return slices.Contains(old, name) }) {
		t.Fatalf("of %v some were not replaced: %v", old, vmNames(t))
	}
	mustBeUntouched(t, nodes)
	s.mustBeWhole(t)
}
