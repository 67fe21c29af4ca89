package tests

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/config/spec"
)

// failsPromptly wants the cause before kubeadm's own wait of four minutes could have ended.
func (s *stack) failsPromptly(t *testing.T, want ...string) string {
	t.Helper()
	s.Bootstrap.Timeout = spec.Duration(15 * time.Minute)
	start := time.Now()
	out := s.fails(t, upArgs(), want...)
	if took := time.Since(start); took > 4*time.Minute {
		t.Errorf("the cause came after %s:\n%s", took, out)
	}
	return out
}

// TestSoakCauses fails to found a cluster in several ways. Each update replaces the last one's machine.
func TestSoakCauses(t *testing.T) {
	s := soakStack(t, "causes", 1, 0)
	servers := s.Network.DNS
	step(t, "a flag that the API server refuses, with a secret value", func(t *testing.T) {
		const secret = "Plum-Heron-31"
		s.ControlPlane.APIServer.Args = map[string]spec.Text{"request-timeout": secret}
		out := s.failsPromptly(t, "kube-apiserver refuses one of its flags", "[value of --request-timeout]")
		for _, write := range guestinfoHistory(t, s.Name) {
			out += guest.Read(map[string]string{write.Key: write.Value}).Log
		}
		if strings.Contains(out, secret) {
			t.Errorf("the value is shown:\n%s", out)
		}
	})
	step(t, "an API server that crashes", func(t *testing.T) {
		s.ControlPlane.APIServer.Args = map[string]spec.Text{"token-auth-file": "/etc/absent.csv"}
		s.failsPromptly(t, "kube-apiserver keeps crashing", "no such file or directory")
	})
	step(t, "no DNS, and an image to pull", func(t *testing.T) {
		s.ControlPlane.APIServer.Args, s.Network.DNS, s.ImageRepository = nil, nil, "images.example.test/kubernetes"
		s.failsPromptly(t, "no DNS server", "the name images.example.test does not resolve")
	})
	step(t, "a file as a mount works", func(t *testing.T) {
		s.ImageRepository, s.ControlPlane.Scheduler.Mounts = "", []spec.Mount{{Path: "/etc/passwd"}}
		s.Network.DNS = servers
		s.up(t)
	})
	step(t, "destroy", func(t *testing.T) { s.destroy(t) })
}

func TestSoakPowerCycleAfterAnUnobservedJoin(t *testing.T) {
	s := soakStack(t, "cycle", 1, 1)
	s.killAt(t, `Node .*general-0 .*running kubeadm`)
	worker := inPool(vmNames(t), "general")[0]
	state := func() guest.State {
		all := vms(t)
		return guest.Read(all[slices.IndexFunc(all, func(vm vm) bool { return vm.Name == worker })].Guestinfo).State
	}
	eventually(t, 3*time.Minute, func(context.Context) error {
		if state() != guest.Done {
			return errors.New("the worker has not joined")
		}
		return nil
	})
	if lab(t, "vm", "off", worker); state() != "" {
		t.Fatal("vCenter has not forgotten what the guest said")
	}
	lab(t, "vm", "on", worker)
	before := vms(t)
	s.up(t)
	mustBeUntouched(t, before)
	s.mustBeWhole(t)
	s.destroy(t)
}
