package tests

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

func soakStack(t *testing.T, name string, controlPlanes, workers int) *stack {
	t.Helper()
	onlyInSoak(t)
	return newStack(t, name, controlPlanes, workers)
}

// TestSoakKills kills Pulumi at each stage. Each rerun is itself killed at a later one.
func TestSoakKills(t *testing.T) {
	s := soakStack(t, "kills", 3, 1)
	killEach := func(t *testing.T, stages ...string) {
		for _, stage := range stages {
			s.killAt(t, stage)
		}
		s.up(t)
		s.mustBeWhole(t)
	}
	step(t, "create", func(t *testing.T) {
		// The clones outlive the process that asked for them, and appear with no mark.
		lab(t, "vcenter", "clone-delay", "8s")
		s.killAfter(t, `VirtualMachine .* creating`, 3*time.Second)
		lab(t, "vcenter", "clone-delay", "0s")
		time.Sleep(8 * time.Second)
		killEach(t, `Founder .*waiting for the guest to boot`, `Founder .*take its payload`, `Founder .*running kubeadm`,
			`Release .* creating`, `Node .*take its payload`, `Node .*cp-[12] .*running kubeadm: (etcd|kubelet-start)`)
		s.mustHaveRunInitOnce(t)
		records, err := s.client(t).CoreV1().Secrets(metav1.NamespaceAll).List(t.Context(), metav1.ListOptions{LabelSelector: "owner=helm,status=deployed"})
		if must.Succeed(t, err); len(records.Items) != 1 {
			t.Errorf("Helm has %d records of the pod network", len(records.Items))
		}
		must.Succeed(t, putConfigMap(t.Context(), s.client(t), "precious"))
	})
	step(t, "roll", func(t *testing.T) {
		s.SSHAuthorizedKeys = []string{"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f test"}
		killEach(t, `Machine .*created replacement`, `VirtualMachine .*created replacement`, `Node .*take its payload`,
			`Node .*running kubeadm: (etcd|kubelet-start)`, `Node .*draining`, `Node .*removing .* from etcd`,
			`Node .*powering off`, `Node .*destroying`, `Node .*general-0 .*running kubeadm`, `Node .*general-0 .*draining`,
			`Node .*deleting original`)
	})
	step(t, "scale in", func(t *testing.T) {
		s.ControlPlane.Replicas = new(1)
		s.pool(func(p *spec.WorkerPool) { p.Replicas = new(0) })
		killEach(t, `Node .*draining`, `Node .*removing .* from etcd`, `Node .*cp-.*powering off`, `Machine .*destroying`)
		mustHaveConfigMap(t, s.client(t), "precious")
	})
	step(t, "the pending operations can be cleared", func(t *testing.T) {
		s.must(t, "refresh", "--yes", "--clear-pending-creates")
		if out := s.up(t, "--expect-no-changes"); strings.Contains(out, "pending operation") {
			t.Errorf("a warning remains:\n%s", out)
		}
		s.destroy(t)
	})
}

// TestSoakScale grows and shrinks the control plane and the pools, while vCenter comes and goes.
func TestSoakScale(t *testing.T) {
	s := soakStack(t, "scale", 1, 1)
	// change must leave the machines alone that stay.
	change := func(name string, edit func(), apply func(*testing.T)) {
		step(t, name, func(t *testing.T) {
			before := vms(t)
			edit()
			apply(t)
			s.mustBeWhole(t)
			names := vmNames(t)
			mustBeUntouched(t, slices.DeleteFunc(before, func(old vm) bool { return !slices.Contains(names, old.Name) }))
			if len(before) > 0 && before[0].Name != names[0] {
				t.Errorf("%s was replaced", before[0].Name)
			}
		})
	}
	up := func(t *testing.T) { s.up(t) }
	during := func(stage string, fault ...string) func(*testing.T) {
		return func(t *testing.T) {
			if out, err := s.watch(t, stage, func(*os.Process) { lab(t, fault...) }); err != nil {
				t.Fatalf("the update did not outlast `lab %s`: %v\n%s", strings.Join(fault, " "), err, out)
			}
		}
	}
	controlPlanes := func(n int) func() { return func() { s.ControlPlane.Replicas = &n } }

	change("create while vCenter drops its sessions", func() {}, during(`Founder .*running kubeadm`, "vcenter", "drop-sessions"))
	change("1 to 3 while vCenter is away", controlPlanes(3), during(`Node .*running kubeadm`, "vcenter", "away", "1m"))
	change("3 to 5", controlPlanes(5), up)
	change("5 to 3", controlPlanes(3), up)
	change("3 to 1", controlPlanes(1), up)
	change("add a pool that lags", func() {
		s.WorkerPools["old"] = spec.WorkerPool{
			Machines:          spec.Machines{Replicas: new(1), Image: spec.Image{Template: "debian-kube-v1.33.4"}},
			KubernetesVersion: spec.MustVersion("v1.33.4"),
		}
		s.pool(func(p *spec.WorkerPool) { p.Replicas = new(2) })
	}, up)
	change("rename one pool and remove another", func() {
		s.WorkerPools = map[string]spec.WorkerPool{"renamed": s.WorkerPools["general"]}
	}, up)
	step(t, "roll with no spare address", func(t *testing.T) {
		pool, before := s.WorkerPools["renamed"], s.outputs(t).Nodes[1:]
		for _, node := range before {
			own, err := spec.ParseRange(node.Address)
			must.Succeed(t, err)
			pool.Network.Addresses = append(pool.Network.Addresses, own)
		}
		pool.CPUs, pool.MaxSurge, pool.MaxUnavailable = 4, new(0), new(1)
		s.WorkerPools["renamed"] = pool
		s.up(t)
		s.mustBeWhole(t)
		for i, node := range s.outputs(t).Nodes[1:] {
			if node.Name == before[i].Name || node.Address != before[i].Address {
				t.Errorf("%+v should be a new machine at the address of %+v", node, before[i])
			}
		}
	})
	change("to no workers", func() { *s.WorkerPools["renamed"].Replicas = 0 }, up)
	step(t, "destroy", func(t *testing.T) { s.destroy(t) })
}

// TestSoakRepair breaks a highly available cluster in ways that take minutes to show.
func TestSoakRepair(t *testing.T) {
	s := soakStack(t, "repair", 3, 1)
	step(t, "create", func(t *testing.T) { s.up(t) })
	step(t, "a join that hangs half way times out and leaves no member behind", func(t *testing.T) {
		s.rollToFaultAndBack(t, goodTemplate+"-crashing", s.Bootstrap.Timeout, "kubelet keeps crashing", "crashes on purpose", "removing the unstarted member")
	})
	step(t, "a dead control plane and a dead worker", func(t *testing.T) {
		client, before := s.client(t), vms(t)
		dead := []string{before[1].Name, before[3].Name}
		lab(t, "vm", "off", dead[0])
		lab(t, "vm", "cut", dead[1])
		for _, name := range dead {
			awaitReadiness(t, client, name, false)
		}
		s.up(t, "--expect-no-changes")
		s.Remediation = &spec.Remediation{NotReadyFor: spec.Duration(time.Second)}
		s.refuses(t, func() {}, upArgs("--refresh"), "2 nodes are NotReady at once")
		s.Remediation.MaxUnhealthy = 2
		s.up(t, "--refresh")
		s.mustBeWhole(t)
		mustBeUntouched(t, []vm{before[0], before[2]})
	})
	step(t, "a lost quorum stops everything", func(t *testing.T) {
		stopped := inPool(vmNames(t), spec.ControlPlanePool)[:2]
		for _, name := range stopped {
			lab(t, "vm", "off", name)
		}
		s.refuses(t, func() {}, upArgs(), "no machine can change while the cluster does not answer")
		for _, name := range stopped {
			lab(t, "vm", "on", name)
		}
		s.Remediation = nil
		s.mustBeWhole(t)
	})
	step(t, "restore", s.loseControlPlaneAndRestore)
	step(t, "destroy", func(t *testing.T) { s.destroy(t) })
}

func TestSoakCertificatesAndAim(t *testing.T) {
	s := soakStack(t, "certs", 1, 1)
	const day = spec.Duration(24 * time.Hour)
	mustExpireIn := func(t *testing.T, life spec.Duration) {
		t.Helper()
		dates := s.outputs(t).CertificateExpiry
		for _, name := range []string{"kubeconfig", vmNames(t)[0]} {
			if left := time.Until(dates[name]); left > life.Std() || left < life.Std()-time.Hour {
				t.Errorf("%s should expire in %s: %v", name, life, dates)
			}
		}
	}
	step(t, "create", func(t *testing.T) {
		s.Certificates = spec.Certificates{Validity: 2 * day, RenewBefore: day}
		s.up(t)
		mustExpireIn(t, 2*day)
	})
	step(t, "an update inside the window renews", func(t *testing.T) {
		before, kubeconfig := vms(t), s.outputs(t).Kubeconfig
		s.Certificates = spec.Certificates{Validity: 30 * day, RenewBefore: 3 * day}
		if out := s.up(t); strings.Contains(out, "Release") || s.outputs(t).Kubeconfig == kubeconfig {
			t.Errorf("the kubeconfig should be new and the pod network untouched:\n%s", out)
		}
		s.mustBeWhole(t)
		mustExpireIn(t, 30*day)
		mustBeUntouched(t, before[1:])
	})
	step(t, "aimed commands, one at a time", func(t *testing.T) { s.aimAt(t, true) })
	step(t, "destroy", func(t *testing.T) { s.destroy(t) })
}
