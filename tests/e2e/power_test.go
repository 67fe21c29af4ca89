package e2e

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// inOrderOf runs a command that must succeed, and returns the VMs in the order in which it changed their power.
func inOrderOf(t *testing.T, cli harness.CLI, args ...string) (order []string, output string) {
	t.Helper()
	last := map[string]string{}
	look := func() {
		for _, vm := range harness.VMs(t) {
			if state, seen := last[vm.Name]; seen && state != vm.PowerState {
				order = append(order, vm.Name)
			}
			last[vm.Name] = vm.PowerState
		}
	}
	look()
	cmd, ended := cli.Command(t, args...), make(chan error, 1)
	var out strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &out
	must.Succeed(t, cmd.Start())
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case <-time.After(time.Second):
			look()
		case err := <-ended:
			look()
			t.Logf("slipway %s:\n%s", args[0], &out)
			must.Succeed(t, err)
			return order, out.String()
		}
	}
}

// TestSoakStopStart takes a cluster down and up with no more than the role that doctor prints.
func TestSoakStopStart(t *testing.T) {
	s := harness.SoakStack(t, "night", 1, 1)
	s.UseBackupDirectory(t)
	// With this an update would replace the nodes that are off.
	s.Remediation = &spec.Remediation{NotReadyFor: spec.Duration(time.Minute), MaxUnhealthy: 1}
	s.Up(t)
	cli, client, names := harness.BuiltCLI(t, s), s.Client(t), harness.VMNames(t)
	controlPlane, worker := harness.InPool(names, spec.ControlPlanePool)[0], harness.InPool(names, "general")[0]
	logEtcdOnFailure(t, controlPlane)
	secrets, pods := client.CoreV1().Secrets(harness.Namespace), client.CoreV1().Pods(harness.Namespace)
	kept := metav1.ObjectMeta{Name: "kept"}
	_, err := secrets.Create(t.Context(), &corev1.Secret{ObjectMeta: kept, StringData: map[string]string{"key": "value"}}, metav1.CreateOptions{})
	must.Succeed(t, err)
	// No controller would make this pod again.
	_, err = pods.Create(t.Context(), &corev1.Pod{ObjectMeta: kept, Spec: corev1.PodSpec{
		NodeName: worker, Containers: []corev1.Container{{Name: "web", Image: harness.Toolbox}},
	}}, metav1.CreateOptions{})
	must.Succeed(t, err)
	awaitPod := func(t *testing.T, restarts int32) {
		harness.Eventually(t, 2*time.Minute, func(ctx context.Context) error {
			pod, err := pods.Get(ctx, kept.Name, metav1.GetOptions{})
			runs := func(c corev1.ContainerStatus) bool { return c.Ready && c.RestartCount >= restarts }
			if err == nil && !slices.ContainsFunc(pod.Status.ContainerStatuses, runs) {
				return fmt.Errorf("the pod has %+v", pod.Status)
			}
			return err
		})
	}
	awaitPod(t, 0)
	harness.Grant(t, cli.Exits(t, 0, "doctor --json"))
	t.Cleanup(func() { harness.Grant(t, []byte(`{"role": []}`)) })
	useLeastRole := func(t *testing.T) {
		t.Setenv(spec.UserVariable, harness.LeastUser)
		t.Setenv(spec.PasswordVariable, harness.LeastPassword)
	}

	harness.Setup(t, "stop backs up, and shuts the worker down before the control plane", func(t *testing.T) {
		useLeastRole(t)
		order, out := inOrderOf(t, cli, "stop", "--yes")
		if !slices.Equal(order, []string{worker, controlPlane}) || strings.Contains(out, "power is cut") {
			t.Errorf("the order was %v, or a guest did not shut down", order)
		}
		harness.WantSaid(t, out, "backed up to", "The certificates of night may begin to expire on")
		if files, err := os.ReadDir(s.Backups.URL); err != nil || len(files) == 0 {
			t.Errorf("the store has %v: %v", files, err)
		}
	})
	harness.Step(t, "nothing repairs it", func(t *testing.T) {
		before, began := harness.VMs(t), time.Now()
		cli.Shows(t, 1, "status", "was stopped by `slipway stop`", "off no stopped")
		if took := time.Since(began); took > 15*time.Second {
			t.Errorf("the status took %s", took)
		}
		s.MustFail(t, harness.UpArgs(), "run `slipway start` first")
		for _, command := range []string{"up --yes", "plan --refresh", "repair --yes", "recover --from-survivor --yes"} {
			cli.Exits(t, 1, command, "run `slipway start` first")
		}
		harness.MustBeUntouched(t, before)
	})
	harness.Setup(t, "start brings the control plane up before the worker", func(t *testing.T) {
		useLeastRole(t)
		if order, _ := inOrderOf(t, cli, "start", "--yes", "--timeout", "3m"); !slices.Equal(order, []string{controlPlane, worker}) {
			t.Errorf("the order was %v", order)
		}
	})
	harness.Step(t, "the Secret and the pod are there, and an update has nothing to do", func(t *testing.T) {
		s.MustBeWhole(t)
		awaitPod(t, 1)
		secret, err := secrets.Get(t.Context(), kept.Name, metav1.GetOptions{})
		if err != nil || string(secret.Data["key"]) != "value" {
			t.Errorf("the Secret has changed: %v", err)
		}
		cli.Exits(t, 0, "plan --detailed-exitcode")
	})
}
