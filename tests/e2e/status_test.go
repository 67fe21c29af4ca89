package e2e

import (
	"os"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// TestSoakStatus has the states in which a cluster is neither sound nor plainly broken.
func TestSoakStatus(t *testing.T) {
	s := harness.SoakStack(t, "odd", 1, 1)
	s.EditPool(func(p *spec.WorkerPool) {
		p.Labels, p.Taints = map[string]string{"tier": "web"}, []spec.Taint{{Key: "tier", Value: "web", Effect: "PreferNoSchedule"}}
	})
	s.Certificates.Validity, s.Certificates.RenewBefore = spec.Duration(24*time.Hour), spec.Duration(24*time.Hour-time.Second)
	s.Up(t)
	cli, client := harness.BuiltCLI(t, s), s.Client(t)
	controlPlane, worker := harness.InPool(harness.VMNames(t), spec.ControlPlanePool)[0], harness.InPool(harness.VMNames(t), "general")[0]
	patch := func(t *testing.T, name, change string) {
		_, err := client.CoreV1().Nodes().Patch(t.Context(), name, types.MergePatchType, []byte(change), metav1.PatchOptions{})
		must.Succeed(t, err)
	}

	harness.Step(t, "a certificate that is due fails the status", func(t *testing.T) {
		cli.Shows(t, 1, "status", controlPlane+" expires on", "certificates.renewBefore")
	})
	s.Certificates.RenewBefore = spec.Duration(time.Hour)

	harness.Step(t, "a label and a taint that were removed are seen and put back, and a cordon stays", func(t *testing.T) {
		patch(t, worker, `{"metadata": {"labels": {"tier": null}}, "spec": {"taints": null, "unschedulable": true}}`)
		cli.Shows(t, 2, "drift --detailed-exitcode", worker, "labels", "taints")
		cli.Shows(t, 0, "up --yes", worker+" is cordoned", "up to date and healthy")
		node, err := client.CoreV1().Nodes().Get(t.Context(), worker, metav1.GetOptions{})
		must.Succeed(t, err)
		if node.Labels["tier"] != "web" || !strings.Contains(node.Spec.String(), "Key:tier") || !node.Spec.Unschedulable {
			t.Errorf("it has %v and %v", node.Labels, node.Spec)
		}
	})
	patch(t, worker, `{"spec": {"unschedulable": null}}`)

	rolled := harness.Step(t, "an interrupt finishes the node in hand, whose join fails no status", func(t *testing.T) {
		s.EditPool(func(p *spec.WorkerPool) { p.CPUs = 3 })
		out := cli.During(t, "waiting for the guest", func(p *os.Process) {
			must.Succeed(t, p.Signal(os.Interrupt))
			cli.Shows(t, 0, "status", "an update is under way", "odd-general-0-g2 worker")
		})
		t.Log(out)
		if !strings.Contains(out, worker+": draining") || !strings.Contains(out, "error: stopped as asked") {
			t.Error("it did not drain the old node by its name, and then stop")
		}
		harness.MustEqual(t, "VMs", harness.VMNames(t), []string{controlPlane, "odd-general-0-g2"})
	})

	harness.Step(t, "a second interrupt stops at once, which fails the status", func(t *testing.T) {
		s.EditPool(func(p *spec.WorkerPool) { p.Replicas = new(2) })
		var second time.Time
		out := cli.During(t, "waiting for the guest", func(p *os.Process) {
			must.Succeed(t, p.Signal(os.Interrupt))
			time.Sleep(500 * time.Millisecond)
			second = time.Now()
			must.Succeed(t, p.Signal(os.Interrupt))
		})
		t.Log(out)
		if time.Since(second) > 10*time.Second || !strings.Contains(out, "error: stopped at once") {
			t.Errorf("it ended after %s", time.Since(second))
		}
		cli.Shows(t, 1, "status", "stopped half way: odd-general-1-g3 (joining)")
		cli.Shows(t, 0, "up --yes", "up to date and healthy")
		s.MustBeWhole(t)
	}, rolled)

	harness.Step(t, "a cluster that does not answer has its cause named", func(t *testing.T) {
		harness.Lab(t, "vm", "off", controlPlane)
		cli.Shows(t, 1, "status", "the control plane is powered off: "+controlPlane)
	})
}
