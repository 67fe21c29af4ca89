package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// TestHAProxy also lends its cluster to the tests of extras and of an external control plane.
func TestHAProxy(t *testing.T) {
	s := harness.NewStack(t, "hap", balancedControlPlanes(), 1)
	s.Endpoint = spec.Endpoint{Type: spec.EndpointHAProxy, Host: s.Endpoint.Host, Port: 443}
	addExtras(s)
	harness.Setup(t, "create", func(t *testing.T) {
		s.Up(t)
		s.MustBeWhole(t)
		if holder := harness.HolderOf(t, s.Endpoint.Host); harness.PoolOf(s.Name, holder) != spec.BalancerPool {
			t.Errorf("%s holds the address", holder)
		}
		s.MustBeSettled(t)
	})
	harness.Step(t, "a balancer gives its log", func(t *testing.T) {
		harness.BuiltCLI(t, s).Shows(t, 0, "logs "+harness.HolderOf(t, s.Endpoint.Host), " haproxy[")
	})
	harness.Step(t, "extras arrive as they were written, and stay secret", func(t *testing.T) { checkExtras(t, s) })
	s.Change(t, "no request fails in a roll of the control plane", func(t *testing.T) {
		harness.OnlyInSoak(t)
		rollWithoutAFailure(t, s)
		bindings, err := s.Client(t).RbacV1().ClusterRoleBindings().List(t.Context(), metav1.ListOptions{})
		must.Succeed(t, err)
		for _, binding := range bindings.Items {
			if strings.HasPrefix(binding.Name, "slipway:") && !strings.HasPrefix(binding.Name, "slipway:kubeconfig:") {
				t.Errorf("%s is left over", binding.Name)
			}
		}
	})
	harness.Step(t, "another stack's workers come and go", func(t *testing.T) {
		harness.OnlyInSoak(t)
		hostWorkers(t, s)
	})
	s.Change(t, "the balancers roll", func(t *testing.T) {
		harness.OnlyInSoak(t)
		rollBalancers(t, s)
	})
	s.Change(t, "lost balancers and a lost worker are replaced by one update", func(t *testing.T) {
		harness.OnlyInSoak(t)
		for _, name := range slices.Concat(harness.InPool(harness.VMNames(t), spec.BalancerPool),
			harness.InPool(harness.VMNames(t), "general")) {
			harness.Lab(t, "vm", "delete", name)
		}
		s.Up(t)
		s.MustBeWhole(t)
	})
	harness.Step(t, "the API outlives the balancer that holds its address", func(t *testing.T) {
		holder, writer := harness.HolderOf(t, s.Endpoint.Host), harness.StartWriter(t, s.Client(t), "failover")
		time.Sleep(time.Second)
		harness.Lab(t, "vm", "off", holder)
		time.Sleep(7 * time.Second)
		writer.Finish(t, "API writes", 5*time.Second)
	})
	harness.Step(t, "destroy", func(t *testing.T) { s.Destroy(t) })
}

func rollBalancers(t *testing.T, s *harness.Stack) {
	old := harness.InPool(harness.VMNames(t), spec.BalancerPool)
	nodes := slices.DeleteFunc(harness.VMs(t), func(vm harness.VM) bool { return slices.Contains(old, vm.Name) })
	s.Endpoint.HAProxy = &spec.HAProxy{CPUs: 1}
	reader := harness.StartReader(t, s)
	s.Up(t)
	// Requests that are under way when the address moves are lost with their connections.
	reader.Finish(t, "reads while the balancers roll", 2*time.Second)
	if slices.ContainsFunc(harness.VMNames(t), func(name string) bool { return slices.Contains(old, name) }) {
		t.Fatalf("of %v some were not replaced: %v", old, harness.VMNames(t))
	}
	harness.MustBeUntouched(t, nodes)
	s.MustBeWhole(t)
}
