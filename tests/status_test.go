package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

// built is the command that the suite has built.
func built(t *testing.T, s *stack) installed {
	program, err := exec.LookPath("slipway")
	must.Succeed(t, err)
	link := filepath.Join(t.TempDir(), "slipway")
	must.Succeed(t, os.Symlink(program, link))
	return installed{s, link}
}

// shows wants a code and some parts of all that a command prints, in which any space is a single one. A miss ends no test.
func (i installed) shows(t *testing.T, code int, args string, parts ...string) {
	t.Helper()
	cmd := i.command(t, strings.Fields(args)...)
	out, err := cmd.CombinedOutput()
	t.Logf("slipway %s:\n%s", args, out)
	if cmd.ProcessState.ExitCode() != code {
		t.Errorf("slipway %s: got %v, want the code %d", args, err, code)
	}
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(string(out)), " "), part) {
			t.Errorf("slipway %s does not say %q", args, part)
		}
	}
}

// TestSoakStatus has the states in which a cluster is neither sound nor plainly broken.
func TestSoakStatus(t *testing.T) {
	s := soakStack(t, "odd", 1, 1)
	s.pool(func(p *spec.WorkerPool) {
		p.Labels, p.Taints = map[string]string{"tier": "web"}, []spec.Taint{{Key: "tier", Value: "web", Effect: "PreferNoSchedule"}}
	})
	s.Certificates.Validity, s.Certificates.RenewBefore = spec.Duration(24*time.Hour), spec.Duration(24*time.Hour-time.Second)
	s.up(t)
	cli, client := built(t, s), s.client(t)
	controlPlane, worker := inPool(vmNames(t), spec.ControlPlanePool)[0], inPool(vmNames(t), "general")[0]
	patch := func(t *testing.T, name, change string) {
		_, err := client.CoreV1().Nodes().Patch(t.Context(), name, types.MergePatchType, []byte(change), metav1.PatchOptions{})
		must.Succeed(t, err)
	}

	t.Run("a certificate that is due fails the status", func(t *testing.T) {
		cli.shows(t, 1, "status", controlPlane+" expires on", "certificates.renewBefore")
	})
	s.Certificates.RenewBefore = spec.Duration(time.Hour)

	t.Run("a label and a taint that were removed are seen and put back, and a cordon stays", func(t *testing.T) {
		patch(t, worker, `{"metadata": {"labels": {"tier": null}}, "spec": {"taints": null, "unschedulable": true}}`)
		cli.shows(t, 2, "drift --detailed-exitcode", worker, "labels", "taints")
		cli.shows(t, 0, "up --yes", worker+" is cordoned", "up to date and healthy")
		node, err := client.CoreV1().Nodes().Get(t.Context(), worker, metav1.GetOptions{})
		if must.Succeed(t, err); node.Labels["tier"] != "web" || !strings.Contains(node.Spec.String(), "Key:tier") || !node.Spec.Unschedulable {
			t.Errorf("it has %v and %v", node.Labels, node.Spec)
		}
	})
	patch(t, worker, `{"spec": {"unschedulable": null}}`)

	t.Run("an interrupt finishes the node in hand, whose join fails no status", func(t *testing.T) {
		s.pool(func(p *spec.WorkerPool) { p.CPUs = 3 })
		out := cli.during(t, "waiting for the guest", func(p *os.Process) {
			must.Succeed(t, p.Signal(os.Interrupt))
			cli.shows(t, 0, "status", "an update is under way", "odd-general-0-g2 worker")
		})
		t.Log(out)
		if !strings.Contains(out, worker+": draining") || !strings.Contains(out, "error: stopped as asked") {
			t.Error("it did not drain the old node by its name, and then stop")
		}
		mustEqual(t, "VMs", vmNames(t), []string{controlPlane, "odd-general-0-g2"})
	})

	t.Run("a second interrupt stops at once, which fails the status", func(t *testing.T) {
		s.pool(func(p *spec.WorkerPool) { p.Replicas = new(2) })
		var second time.Time
		out := cli.during(t, "waiting for the guest", func(p *os.Process) {
			must.Succeed(t, p.Signal(os.Interrupt))
			time.Sleep(500 * time.Millisecond)
			second = time.Now()
			must.Succeed(t, p.Signal(os.Interrupt))
		})
		if t.Log(out); time.Since(second) > 10*time.Second || !strings.Contains(out, "error: stopped at once") {
			t.Errorf("it ended after %s", time.Since(second))
		}
		cli.shows(t, 1, "status", "stopped half way: odd-general-1-g3 (joining)")
		cli.shows(t, 0, "up --yes", "up to date and healthy")
		s.mustBeWhole(t)
	})

	t.Run("a cluster that does not answer has its cause named", func(t *testing.T) {
		lab(t, "vm", "off", controlPlane)
		cli.shows(t, 1, "status", "the control plane is powered off: "+controlPlane)
	})
}
