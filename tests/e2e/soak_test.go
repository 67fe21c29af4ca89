package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// TestSoakKills kills Pulumi at each stage. Each rerun is itself killed at a later one.
func TestSoakKills(t *testing.T) {
	s := harness.SoakStack(t, "kills", 3, 1)
	killEach := func(t *testing.T, stages ...string) {
		for _, stage := range stages {
			s.KillAt(t, stage)
		}
		s.Up(t)
		s.MustBeWhole(t)
	}
	harness.Setup(t, "create", func(t *testing.T) {
		// The clones outlive the process that asked for them, and appear with no mark.
		harness.Lab(t, "vcenter", "clone-delay", "8s")
		s.KillAfter(t, `VirtualMachine .* creating`, 3*time.Second)
		harness.Lab(t, "vcenter", "clone-delay", "0s")
		time.Sleep(8 * time.Second)
		killEach(t, `ClusterInit .*waiting for the guest to boot`, `ClusterInit .*take its payload`, `ClusterInit .*running kubeadm`,
			`Release .* creating`, `Node .*take its payload`, `Node .*cp-[12] .*running kubeadm: (etcd|kubelet-start)`)
		mustHaveRunInitOnce(t, s)
		records, err := s.Client(t).CoreV1().Secrets(metav1.NamespaceAll).List(t.Context(),
			metav1.ListOptions{LabelSelector: "owner=helm,status=deployed"})
		must.Succeed(t, err)
		if len(records.Items) != 1 {
			t.Errorf("Helm has %d records of the pod network", len(records.Items))
		}
		must.Succeed(t, harness.PutConfigMap(t.Context(), s.Client(t), "precious"))
	})
	s.Change(t, "roll", func(t *testing.T) {
		s.Network.SearchDomains = []string{"rolled.example.test"}
		killEach(t, `Machine .*created replacement`, `VirtualMachine .*created replacement`, `Node .*take its payload`,
			`Node .*running kubeadm: (etcd|kubelet-start)`, `Node .*draining`, `Node .*removing .* from etcd`,
			`Node .*powering off`, `Node .*destroying`, `Node .*general-0 .*running kubeadm`, `Node .*general-0 .*draining`,
			`Node .*deleting original`)
	})
	s.Change(t, "scale in", func(t *testing.T) {
		s.ControlPlane.Replicas = new(1)
		s.EditPool(func(p *spec.WorkerPool) { p.Replicas = new(0) })
		killEach(t, `Node .*draining`, `Node .*removing .* from etcd`, `Node .*cp-.*powering off`, `Machine .*destroying`)
		harness.MustHaveConfigMap(t, s.Client(t), "precious")
	})
	harness.Step(t, "the pending operations can be cleared", func(t *testing.T) {
		s.Pulumi(t, "refresh", "--yes", "--clear-pending-creates")
		if out := s.Up(t, "--expect-no-changes"); strings.Contains(out, "pending operation") {
			t.Errorf("a warning remains:\n%s", out)
		}
		s.Destroy(t)
	})
}

// TestSoakScale grows and shrinks the control plane and the pools, while vCenter comes and goes.
func TestSoakScale(t *testing.T) {
	s := harness.SoakStack(t, "scale", 1, 1)
	// change must leave the machines alone that stay.
	change := func(edit func(), apply func(*testing.T)) func(*testing.T) {
		return func(t *testing.T) {
			before := harness.VMs(t)
			edit()
			apply(t)
			s.MustBeWhole(t)
			names := harness.VMNames(t)
			harness.MustBeUntouched(t, slices.DeleteFunc(before, func(old harness.VM) bool { return !slices.Contains(names, old.Name) }))
			if len(before) > 0 && before[0].Name != names[0] {
				t.Errorf("%s was replaced", before[0].Name)
			}
		}
	}
	up := func(t *testing.T) { s.Up(t) }
	during := func(stage string, fault ...string) func(*testing.T) {
		return func(t *testing.T) {
			if out, err := s.Watch(t, stage, func(*os.Process) { harness.Lab(t, fault...) }); err != nil {
				t.Fatalf("the update did not outlast `lab %s`: %v\n%s", strings.Join(fault, " "), err, out)
			}
		}
	}
	controlPlanes := func(n int) func() { return func() { s.ControlPlane.Replicas = &n } }

	harness.Setup(t, "create while vCenter drops its sessions",
		change(func() {}, during(`ClusterInit .*running kubeadm`, "vcenter", "drop-sessions")))
	three := s.Change(t, "1 to 3 while vCenter is away", change(controlPlanes(3), during(`Node .*running kubeadm`, "vcenter", "away", "1m")))
	five := s.Change(t, "3 to 5", change(controlPlanes(5), up), three)
	s.Change(t, "5 to 3", change(controlPlanes(3), up), five)
	s.Change(t, "3 to 1", change(controlPlanes(1), up), three)
	added := s.Change(t, "add a pool that lags", change(func() {
		s.WorkerPools["old"] = spec.WorkerPool{
			Machines:          spec.Machines{Replicas: new(1), Image: spec.Image{Template: "debian-kube-v1.33.4"}},
			KubernetesVersion: spec.MustVersion("v1.33.4"),
		}
		s.EditPool(func(p *spec.WorkerPool) { p.Replicas = new(2) })
	}, up))
	renamed := s.Change(t, "rename one pool and remove another", change(func() {
		s.WorkerPools = map[string]spec.WorkerPool{"renamed": s.WorkerPools["general"]}
	}, up), added)
	s.Change(t, "roll with no spare address", func(t *testing.T) {
		pool, before := s.WorkerPools["renamed"], s.Outputs(t).Nodes[*s.ControlPlane.Replicas:]
		for _, node := range before {
			own, err := spec.ParseRange(node.Address)
			must.Succeed(t, err)
			pool.Network.Addresses = append(pool.Network.Addresses, own)
		}
		pool.CPUs, pool.MaxSurge, pool.MaxUnavailable = 4, new(0), new(1)
		s.WorkerPools["renamed"] = pool
		s.Up(t)
		s.MustBeWhole(t)
		for i, node := range s.Outputs(t).Nodes[*s.ControlPlane.Replicas:] {
			if node.Name == before[i].Name || node.Address != before[i].Address {
				t.Errorf("%+v should be a new machine at the address of %+v", node, before[i])
			}
		}
	}, renamed)
	s.Change(t, "to no workers", change(func() { *s.WorkerPools["renamed"].Replicas = 0 }, up), renamed)
	harness.Step(t, "destroy", func(t *testing.T) { s.Destroy(t) })
}

// TestSoakRepair breaks a highly available cluster in ways that take minutes to show.
func TestSoakRepair(t *testing.T) {
	s := harness.SoakStack(t, "repair", 3, 1)
	harness.Setup(t, "create", func(t *testing.T) { s.Up(t) })
	s.Change(t, "a join that hangs half way times out and leaves no member behind", func(t *testing.T) {
		rollToFaultAndBack(t, s, harness.GoodTemplate+"-crashing", s.Bootstrap.Timeout, "kubelet keeps crashing", "crashes on purpose",
			"removing the unstarted member")
	})
	remediated := s.Change(t, "a dead control plane and a dead worker", func(t *testing.T) {
		client, before := s.Client(t), harness.VMs(t)
		dead := []string{before[1].Name, before[3].Name}
		harness.Lab(t, "vm", "off", dead[0])
		harness.Lab(t, "vm", "cut", dead[1])
		for _, name := range dead {
			harness.AwaitReadiness(t, client, name, false)
		}
		s.Up(t, "--expect-no-changes")
		s.Remediation = &spec.Remediation{NotReadyFor: spec.Duration(time.Second)}
		s.MustRefuse(t, func() {}, harness.UpArgs("--refresh"), "2 nodes are NotReady at once")
		s.Remediation.MaxUnhealthy = 2
		s.Up(t, "--refresh")
		s.MustBeWhole(t)
		harness.MustBeUntouched(t, []harness.VM{before[0], before[2]})
	})
	s.Change(t, "a lost quorum stops everything", func(t *testing.T) {
		stopped := harness.InPool(harness.VMNames(t), spec.ControlPlanePool)[:2]
		for _, name := range stopped {
			harness.Lab(t, "vm", "off", name)
		}
		s.MustRefuse(t, func() {}, harness.UpArgs(), "no machine can change while the cluster does not answer")
		for _, name := range stopped {
			harness.Lab(t, "vm", "on", name)
		}
		s.Remediation = nil
		s.MustBeWhole(t)
	}, remediated)
	s.Change(t, "restore", func(t *testing.T) { loseControlPlaneAndRestore(t, s) })
	harness.Step(t, "destroy", func(t *testing.T) { s.Destroy(t) })
}

func TestSoakCertificatesAndAim(t *testing.T) {
	s := harness.SoakStack(t, "certs", 1, 1)
	const day = spec.Duration(24 * time.Hour)
	mustExpireIn := func(t *testing.T, life spec.Duration) {
		t.Helper()
		dates := s.Outputs(t).CertificateExpiry
		for _, name := range []string{"kubeconfig", harness.VMNames(t)[0]} {
			if left := time.Until(dates[name]); left > life.Std() || left < life.Std()-time.Hour {
				t.Errorf("%s should expire in %s: %v", name, life, dates)
			}
		}
	}
	harness.Setup(t, "create", func(t *testing.T) {
		s.Certificates = spec.Certificates{Validity: 2 * day, RenewBefore: day}
		s.Up(t)
		mustExpireIn(t, 2*day)
	})
	s.Change(t, "an update inside the window renews", func(t *testing.T) {
		before, kubeconfig := harness.VMs(t), s.Outputs(t).Kubeconfig
		s.Certificates = spec.Certificates{Validity: 30 * day, RenewBefore: 3 * day}
		if out := s.Up(t); strings.Contains(out, "Release") || s.Outputs(t).Kubeconfig == kubeconfig {
			t.Errorf("the kubeconfig should be new and the pod network untouched:\n%s", out)
		}
		s.MustBeWhole(t)
		mustExpireIn(t, 30*day)
		harness.MustBeUntouched(t, before[1:])
	})
	s.Change(t, "aimed commands, one at a time", func(t *testing.T) { aimAt(t, s, true) })
	harness.Step(t, "destroy", func(t *testing.T) { s.Destroy(t) })
}
