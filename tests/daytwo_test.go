package tests

import (
	"encoding/base64"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

// TestDayTwo puts one small cluster through a life of changes, mistakes and losses.
func TestDayTwo(t *testing.T) {
	s := newStack(t, "daytwo", 1, 1)
	var disks []string
	step(t, "a killed creation converges", func(t *testing.T) {
		s.killAt(t, `Founder .*running kubeadm`)
		s.up(t)
		s.mustBeWhole(t)
		s.mustHaveRunInitOnce(t)
		must.Succeed(t, putConfigMap(t.Context(), s.client(t), "precious"))
	})
	step(t, "labels and taints change in place, and a resize by hand is left alone", func(t *testing.T) {
		worker := inPool(vmNames(t), "general")[0]
		lab(t, "vm", "resize", worker, "6")
		disks = append(disks, lab(t, "vm", "attach-disk", worker))
		s.changeLabels(t, worker)
	})
	step(t, "fixed settings and a protected destroy are refused", s.checkRefusals)
	soakStep(t, "aimed commands are safe or refused", func(t *testing.T) { s.aimAt(t, false) })
	step(t, "lost state is not taken for a new cluster", func(t *testing.T) {
		other := &stack{name: "amnesiac", Cluster: s.Cluster, file: s.file}
		other.initialise(t)
		other.refuses(t, func() {}, upArgs(), "vCenter already holds a cluster named daytwo")
	})
	step(t, "a budget stops a drain until it is forced", s.drainAgainstBudget)
	step(t, "a killed roll of the only control plane converges", func(t *testing.T) {
		s.ControlPlane.Memory += spec.GiB
		s.killAt(t, `Node .*removing .* from etcd`)
		s.up(t)
		s.mustBeWhole(t)
		mustHaveConfigMap(t, s.client(t), "precious")
	})
	step(t, "a restore brings back what the snapshot held", s.loseControlPlaneAndRestore)
	s.podNetworkSteps(t)
	soakStep(t, "a VM that is gone is replaced", func(t *testing.T) {
		lab(t, "vm", "delete", inPool(vmNames(t), "general")[0])
		s.up(t, "--refresh")
		s.mustBeWhole(t)
	})
	step(t, "foreign disks survive the roll and the destroy", func(t *testing.T) {
		s.mustNotLeakToOperator(t)
		mustEqual(t, "guestinfo with a secret", s.leaksInGuestinfo(t), nil)
		s.destroy(t, append(disks, lab(t, "vm", "attach-disk", inPool(vmNames(t), "general")[0]))...)
	})
}

// mustHaveRunInitOnce reads what the guests reported, those that have been deleted included.
func (s *stack) mustHaveRunInitOnce(t *testing.T) {
	t.Helper()
	var founders []string
	for _, write := range guestinfoHistory(t, s.Name) {
		if log, _ := base64.StdEncoding.DecodeString(write.Value); write.Key == "guestinfo.slipway.log" && strings.Contains(string(log), "[init]") {
			founders = append(founders, write.VM)
		}
	}
	if slices.Sort(founders); len(slices.Compact(founders)) != 1 {
		t.Fatalf("kubeadm init ran on %v", slices.Compact(founders))
	}
}

func (s *stack) changeLabels(t *testing.T, worker string) {
	before := vms(t)
	s.pool(func(p *spec.WorkerPool) {
		p.Labels, p.Roles = map[string]string{"example.test/team": "blue"}, []string{"batch"}
		p.Taints = []spec.Taint{{Key: "example.test/slow", Effect: "PreferNoSchedule"}}
	})
	s.up(t, "--refresh")
	mustBeUntouched(t, before)
	node, err := s.client(t).CoreV1().Nodes().Get(t.Context(), worker, metav1.GetOptions{})
	must.Succeed(t, err)
	var ours []string
	for key, value := range node.Labels {
		if strings.HasPrefix(key, "example.test/") || strings.HasPrefix(key, "node-role.") {
			ours = append(ours, key+"="+value)
		}
	}
	mustEqual(t, "labels", ours, []string{"example.test/team=blue", "node-role.kubernetes.io/batch="})
	if want := []corev1.Taint{{Key: "example.test/slow", Effect: corev1.TaintEffectPreferNoSchedule}}; !slices.Equal(node.Spec.Taints, want) {
		t.Errorf("the taints are %v", node.Spec.Taints)
	}
	if now := vms(t)[1]; now.CPUs != 6 || len(now.Disks) != 2 {
		t.Errorf("the update undid a change by hand: %d CPUs, disks %v", now.CPUs, now.Disks)
	}
}

func (s *stack) checkRefusals(t *testing.T) {
	s.refuses(t, func() {
		s.Name, s.ServiceSubnet, s.PodSubnet = "other", netip.MustParsePrefix("10.112.0.0/16"), netip.MustParsePrefix("10.200.0.0/16")
		s.Endpoint = spec.Endpoint{Type: spec.EndpointKubeVIP, Host: "10.20.0.11"}
	}, upArgs(), "name: cannot change", "podSubnet: cannot change", "serviceSubnet: cannot change", "endpoint.type: cannot change", "endpoint.host: cannot change")
	s.refuses(t, func() {
		// The control plane's block, and what the worker has.
		s.Network.Addresses = nil
		for _, text := range append(s.outputs(t).EndpointBackends, s.outputs(t).Nodes[1].Address) {
			address, err := spec.ParseRange(text)
			must.Succeed(t, err)
			s.Network.Addresses = append(s.Network.Addresses, address)
		}
		s.pool(func(p *spec.WorkerPool) { p.CPUs, p.Placement.Datastore = 4, "vsan1" })
	}, upArgs(), "workerPools.general: this update needs 1 more free address", `did you mean "vsan-1" or "vsan-2" or "vsan-3"?`)

	s.DeletionProtection = true
	s.up(t)
	s.refuses(t, func() {}, []string{"destroy", "--yes", "--skip-preview"}, "protected")
	s.up(t, "--expect-no-changes")
	s.DeletionProtection = false
	s.up(t)
}

// aimAt points --replace and --target at each kind of resource. Thorough does so one at a time.
func (s *stack) aimAt(t *testing.T, thorough bool) {
	before := vms(t)
	controlPlane := func(kind string) string { return s.urn(t, kind, "cluster.cp-0") }
	harmless := []string{
		s.urn(t, "MachinePlan", "cluster"), s.urn(t, "ClusterInit", "cluster.cp"), s.urn(t, "KubeadmAddons", "cluster.cp"),
		controlPlane("Machine"), controlPlane("Node"), s.urn(t, "Machine", "cluster.general-0"), s.urn(t, "Node", "cluster.general-0"),
		s.urn(t, "slipway", "cluster-lifecycle"), s.urn(t, "slipway", "cluster-planner"), s.urn(t, "vsphere", "cluster"),
	}
	var together []string
	for _, urn := range harmless {
		if together = append(together, "--replace", urn); !thorough {
			continue
		}
		s.up(t, "--replace", urn)
		if strings.Contains(urn, "pulumi:providers:") {
			// The engine itself refuses to replace a provider and leave its resources out.
			s.refuses(t, func() {}, upArgs("--target-replace", urn), "error: provider")
			s.up(t)
		} else {
			s.up(t, "--target-replace", urn)
		}
	}
	s.up(t, together...)
	mustBeUntouched(t, before)

	nothing := func() {}
	s.refuses(t, nothing, upArgs("--replace", s.urn(t, "ClusterIdentity", "cluster")), "a new identity would disown it")
	s.refuses(t, nothing, upArgs("--target-replace", controlPlane("VirtualMachine")), "name it in the setting replace")
	destroyed := []string{controlPlane("Machine")}
	if thorough {
		destroyed = append(destroyed, controlPlane("VirtualMachine"), controlPlane("Node"), harmless[1], harmless[5], harmless[7],
			s.urn(t, "Release", "cluster.cp-cni"), s.urn(t, "kubernetes", "cluster.cp"))
	}
	destroy := func(urn string) []string {
		return []string{"destroy", "--yes", "--skip-preview", "--target", urn, "--target-dependents"}
	}
	for _, urn := range destroyed {
		s.refuses(t, nothing, destroy(urn), "is serving and has no successor")
	}
	if thorough {
		// Here the vSphere plugin may refuse first: the engine asks it about VMs whose inputs have all become unknown.
		s.refuses(t, nothing, destroy(harmless[0]))
	}
	s.up(t)
	mustBeUntouched(t, before)
	s.mustBeWhole(t)
}

func (s *stack) drainAgainstBudget(t *testing.T) {
	client, before := s.client(t), vms(t)
	worker := before[1].Name
	app{name: "stubborn", replicas: 1, node: worker}.deploy(t, client)
	s.Drain.Timeout = spec.Duration(5 * time.Second)
	s.pool(func(p *spec.WorkerPool) { p.CPUs = 3 })
	s.fails(t, upArgs(), "the pod default/stubborn-", "is held by the disruption budget default/stubborn")
	mustBeUntouched(t, before)
	node, err := client.CoreV1().Nodes().Get(t.Context(), worker, metav1.GetOptions{})
	if must.Succeed(t, err); node.Spec.Unschedulable {
		t.Errorf("%s is left cordoned", worker)
	}

	s.Drain.Force = true
	s.up(t)
	s.Drain = spec.Drain{}
	s.mustBeWhole(t)
	must.Succeed(t, client.AppsV1().Deployments(namespace).Delete(t.Context(), "stubborn", metav1.DeleteOptions{}))
}

func (s *stack) loseControlPlaneAndRestore(t *testing.T) {
	client := s.client(t)
	must.Succeed(t, putConfigMap(t.Context(), client, "before-the-snapshot"))
	snapshot := s.backup(t)
	must.Succeed(t, putConfigMap(t.Context(), client, "after-the-snapshot"))
	for _, name := range inPool(vmNames(t), spec.ControlPlanePool) {
		lab(t, "vm", "delete", name)
	}
	workers := vms(t)
	s.refuses(t, func() {}, upArgs(), "every control plane VM is gone")

	s.Restore = &spec.Restore{Snapshot: snapshot}
	s.must(t, "up", "--yes")
	s.Restore = nil
	mustBeUntouched(t, workers)
	s.mustBeWhole(t)
	// The snapshot may have the binding of a kubeconfig that was revoked after it.
	wantRights(t, client, false)
	client = s.client(t)
	mustHaveConfigMap(t, client, "before-the-snapshot")
	if _, err := client.CoreV1().ConfigMaps(namespace).Get(t.Context(), "after-the-snapshot", metav1.GetOptions{}); err == nil {
		t.Error("the cluster holds a write from after the snapshot")
	}
	// A Node's status comes back with the snapshot. Only a new pod shows that its kubelet has come back too.
	web := app{name: "revived", replicas: 1, node: workers[0].Name}
	web.deploy(t, client)
	fetchFrom(t, client, workers[0].Name, web)
	must.Succeed(t, client.AppsV1().Deployments(namespace).Delete(t.Context(), web.name, metav1.DeleteOptions{}))
}
