package e2e

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/tests/harness"
)

// failsPromptly wants the cause before kubeadm's own wait of four minutes could have ended.
func failsPromptly(t *testing.T, s *harness.Stack, want ...string) string {
	t.Helper()
	s.Bootstrap.Timeout = spec.Duration(15 * time.Minute)
	start := time.Now()
	out := s.MustFail(t, harness.UpArgs(), want...)
	if took := time.Since(start); took > 4*time.Minute {
		t.Errorf("the cause came after %s:\n%s", took, out)
	}
	return out
}

// TestSoakCauses fails to start a cluster in several ways. Each update replaces the last one's machine.
func TestSoakCauses(t *testing.T) {
	s := harness.SoakStack(t, "causes", 1, 0)
	servers := s.Network.DNS
	harness.Step(t, "a flag that the API server refuses, with a secret value", func(t *testing.T) {
		const secret = "Plum-Heron-31"
		s.ControlPlane.APIServer.Args = map[string]spec.Text{"request-timeout": secret}
		out := failsPromptly(t, s, "kube-apiserver refuses one of its flags", "[value of --request-timeout]")
		for _, write := range harness.GuestinfoHistory(t, s.Name) {
			out += guest.Read(map[string]string{write.Key: write.Value}).Log
		}
		if strings.Contains(out, secret) {
			t.Errorf("the value is shown:\n%s", out)
		}
	})
	harness.Step(t, "an API server that crashes", func(t *testing.T) {
		s.ControlPlane.APIServer.Args = map[string]spec.Text{"token-auth-file": "/etc/absent.csv"}
		failsPromptly(t, s, "kube-apiserver keeps crashing", "no such file or directory")
	})
	harness.Step(t, "no DNS, and an image to pull", func(t *testing.T) {
		s.ControlPlane.APIServer.Args, s.Network.DNS, s.ImageRepository = nil, nil, "images.example.test/kubernetes"
		failsPromptly(t, s, "no DNS server", "the name images.example.test does not resolve")
	})
	created := harness.Step(t, "a file as a mount works", func(t *testing.T) {
		s.ImageRepository, s.ControlPlane.Scheduler.Mounts = "", []spec.Mount{{Path: "/etc/passwd"}}
		s.Network.DNS = servers
		s.Up(t)
	})
	harness.Step(t, "destroy", func(t *testing.T) { s.Destroy(t) }, created)
}

func TestSoakPowerCycleAfterAnUnobservedJoin(t *testing.T) {
	s := harness.SoakStack(t, "cycle", 1, 1)
	s.KillAt(t, `Node .*general-0 .*running kubeadm`)
	worker := harness.InPool(harness.VMNames(t), "general")[0]
	state := func() guest.State {
		all := harness.VMs(t)
		return guest.Read(all[slices.IndexFunc(all, func(vm harness.VM) bool { return vm.Name == worker })].Guestinfo).State
	}
	harness.Eventually(t, 3*time.Minute, func(context.Context) error {
		if state() != guest.Done {
			return errors.New("the worker has not joined")
		}
		return nil
	})
	harness.Lab(t, "vm", "off", worker)
	if state() != "" {
		t.Fatal("vCenter has not forgotten what the guest said")
	}
	harness.Lab(t, "vm", "on", worker)
	before := harness.VMs(t)
	s.Up(t)
	harness.MustBeUntouched(t, before)
	s.MustBeWhole(t)
	s.Destroy(t)
}
