package e2e

import (
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/kubevip"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// failoverLimits are the longest gaps after the holder of the address dies: for new connections, and for one that is kept.
func failoverLimits(s *harness.Stack) (fresh, kept time.Duration) {
	// This covers an election in etcd, and a busy lab.
	const margin = 5 * time.Second
	if s.Endpoint.Type != spec.EndpointKubeVIP {
		return margin, margin
	}
	// The others may be one look late in seeing the last renewal, and another in seeing the lease run out.
	lease := s.Endpoint.Lease()
	look := lease.RetryPeriod * 22 / 10
	fresh = margin + lease.Duration + 2*look
	// A connection learns of the move only at its next retransmission, whose interval doubles.
	return fresh, 2 * fresh
}

// checkStall stops every etcd member for 5 s, as a slow datastore would.
func checkStall(t *testing.T, s *harness.Stack) {
	const stall = 5 * time.Second
	controlPlanes, holder := harness.InPool(harness.VMNames(t), spec.ControlPlanePool), harness.HolderOf(t, s.Endpoint.Host)
	// kube-vip drops the address only by ending, so the same process has kept it throughout.
	before := processOn(t, holder, "kube-vip")
	scripts := map[string]string{}
	for _, name := range controlPlanes {
		scripts[name] = fmt.Sprintf("kill -STOP %[1]d && sleep %[2]d && kill -CONT %[1]d", processOn(t, name, "etcd"), int(stall.Seconds()))
	}

	writer := harness.StartWriter(t, s.Client(t), "stall")
	var stalls sync.WaitGroup
	for name, script := range scripts {
		stalls.Go(func() {
			t.Run("etcd stalls on "+name, func(t *testing.T) { harness.Lab(t, "vm", "exec", name, "--", "sh", "-c", script) })
		})
	}
	stalls.Wait()
	lease := s.Endpoint.Lease()
	time.Sleep(lease.Duration)
	writer.Finish(t, "API writes around the stall", lease.RenewDeadline)
	if writer.Gap < stall-2*time.Second {
		t.Errorf("etcd did not stall: the longest gap was %s", writer.Gap)
	}

	stored, err := s.Client(t).CoordinationV1().Leases(metav1.NamespaceSystem).Get(t.Context(), kubevip.Lease, metav1.GetOptions{})
	must.Succeed(t, err)
	if now := harness.HolderOf(t, s.Endpoint.Host); now != holder || *stored.Spec.HolderIdentity != holder {
		t.Errorf("%s had the address; now %s has it, and %s the lease", holder, now, *stored.Spec.HolderIdentity)
	}
	if processOn(t, holder, "kube-vip") != before {
		t.Errorf("kube-vip on %s has started again", holder)
	}
}

// processOn returns the ID of the one process by a name in a VM.
func processOn(t *testing.T, vm, name string) int {
	t.Helper()
	id, err := strconv.Atoi(harness.Lab(t, "vm", "exec", vm, "--", "pgrep", "-x", name))
	must.Succeed(t, err)
	return id
}
