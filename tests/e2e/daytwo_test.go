package e2e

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
	"github.com/slipway/slipway/tests/harness"
)

// TestDayTwo puts one small cluster through a life of changes, mistakes and losses.
func TestDayTwo(t *testing.T) {
	s := harness.NewStack(t, "daytwo", 1, 1)
	var disks []string
	harness.Setup(t, "a killed creation converges", func(t *testing.T) {
		s.KillAt(t, `ClusterInit .*running kubeadm`)
		s.Up(t)
		s.MustBeWhole(t)
		mustHaveRunInitOnce(t, s)
		must.Succeed(t, harness.PutConfigMap(t.Context(), s.Client(t), "precious"))
	})
	attached := s.Change(t, "labels and taints change in place, and a resize by hand is left alone", func(t *testing.T) {
		worker := harness.InPool(harness.VMNames(t), "general")[0]
		harness.Lab(t, "vm", "resize", worker, "6")
		disks = append(disks, harness.Lab(t, "vm", "attach-disk", worker))
		changeLabels(t, s, worker)
	})
	s.Change(t, "fixed settings and a protected destroy are refused", func(t *testing.T) { checkRefusals(t, s) })
	s.Change(t, "aimed commands are safe or refused", func(t *testing.T) {
		harness.OnlyInSoak(t)
		aimAt(t, s, false)
	})
	harness.Step(t, "lost state is not taken for a new cluster", func(t *testing.T) {
		other := &harness.Stack{StackName: "amnesiac", Cluster: s.Cluster, File: s.File}
		other.Init(t)
		other.MustRefuse(t, func() {}, harness.UpArgs(), "vCenter already holds a cluster named daytwo")
	})
	rolled := s.Change(t, "a budget stops a drain until it is forced", func(t *testing.T) { drainAgainstBudget(t, s) })
	s.Change(t, "a killed roll of the only control plane converges", func(t *testing.T) {
		s.ControlPlane.Memory += spec.GiB
		s.KillAt(t, `Node .*removing .* from etcd`)
		s.Up(t)
		s.MustBeWhole(t)
		harness.MustHaveConfigMap(t, s.Client(t), "precious")
	})
	s.Change(t, "a restore brings back what the snapshot held", func(t *testing.T) { loseControlPlaneAndRestore(t, s) })
	podNetworkSteps(t, s)
	s.Change(t, "a VM that is gone is replaced", func(t *testing.T) {
		harness.OnlyInSoak(t)
		harness.Lab(t, "vm", "delete", harness.InPool(harness.VMNames(t), "general")[0])
		s.Up(t, "--refresh")
		s.MustBeWhole(t)
	})
	harness.Step(t, "no secret is readable", func(t *testing.T) {
		s.MustNotLeakToOperator(t)
		harness.MustEqual(t, "guestinfo with a secret", s.LeaksInGuestinfo(t), nil)
	})
	harness.Step(t, "foreign disks survive the roll and the destroy", func(t *testing.T) {
		s.Destroy(t, append(disks, harness.Lab(t, "vm", "attach-disk", harness.InPool(harness.VMNames(t), "general")[0]))...)
	}, attached, rolled)
}

// mustHaveRunInitOnce reads what the guests reported, those that have been deleted included.
func mustHaveRunInitOnce(t *testing.T, s *harness.Stack) {
	t.Helper()
	var initialised []string
	for _, write := range harness.GuestinfoHistory(t, s.Name) {
		log, _ := base64.StdEncoding.DecodeString(write.Value)
		if write.Key == "guestinfo.slipway.log" && strings.Contains(string(log), "[init]") {
			initialised = append(initialised, write.VM)
		}
	}
	slices.Sort(initialised)
	if len(slices.Compact(initialised)) != 1 {
		t.Fatalf("kubeadm init ran on %v", slices.Compact(initialised))
	}
}

func changeLabels(t *testing.T, s *harness.Stack, worker string) {
	before := harness.VMs(t)
	s.EditPool(func(p *spec.WorkerPool) {
		p.Labels, p.Roles = map[string]string{"example.test/team": "blue"}, []string{"batch"}
		p.Taints = []spec.Taint{{Key: "example.test/slow", Effect: "PreferNoSchedule"}}
	})
	s.Up(t, "--refresh")
	harness.MustBeUntouched(t, before)
	node, err := s.Client(t).CoreV1().Nodes().Get(t.Context(), worker, metav1.GetOptions{})
	must.Succeed(t, err)
	var ours []string
	for key, value := range node.Labels {
		if strings.HasPrefix(key, "example.test/") || strings.HasPrefix(key, "node-role.") {
			ours = append(ours, key+"="+value)
		}
	}
	harness.MustEqual(t, "labels", ours, []string{"example.test/team=blue", "node-role.kubernetes.io/batch="})
	if want := []corev1.Taint{{Key: "example.test/slow", Effect: corev1.TaintEffectPreferNoSchedule}}; !slices.Equal(node.Spec.Taints, want) {
		t.Errorf("the taints are %v", node.Spec.Taints)
	}
	if now := harness.VMs(t)[1]; now.CPUs != 6 || len(now.Disks) != 2 {
		t.Errorf("the update undid a change by hand: %d CPUs, disks %v", now.CPUs, now.Disks)
	}
}

func checkRefusals(t *testing.T, s *harness.Stack) {
	s.MustRefuse(t, func() {
		s.Name, s.ServiceSubnet, s.PodSubnet = "other", netip.MustParsePrefix("10.112.0.0/16"), netip.MustParsePrefix("10.200.0.0/16")
		s.Endpoint = spec.Endpoint{Type: spec.EndpointKubeVIP, Host: "10.20.0.11"}
	}, harness.UpArgs(), "name: cannot change", "podSubnet: cannot change", "serviceSubnet: cannot change",
		"endpoint.type: cannot change", "endpoint.host: cannot change")
	s.MustRefuse(t, func() {
		// The control plane's block, and what the worker has.
		s.Network.Addresses = nil
		for _, text := range append(s.Outputs(t).EndpointBackends, s.Outputs(t).Nodes[1].Address) {
			address, err := spec.ParseRange(text)
			must.Succeed(t, err)
			s.Network.Addresses = append(s.Network.Addresses, address)
		}
		s.EditPool(func(p *spec.WorkerPool) { p.CPUs, p.Placement.Datastore = 4, "vsan1" })
	}, harness.UpArgs(), "workerPools.general: this update needs 1 more free address", `did you mean "vsan-1" or "vsan-2" or "vsan-3"?`)

	s.DeletionProtection = true
	s.Up(t)
	s.MustRefuse(t, func() {}, []string{"destroy", "--yes", "--skip-preview"}, "protected")
	s.Up(t, "--expect-no-changes")
	s.DeletionProtection = false
	s.Up(t)
}

// aimAt points --replace and --target at each kind of resource. Thorough does so one at a time.
func aimAt(t *testing.T, s *harness.Stack, thorough bool) {
	before := harness.VMs(t)
	controlPlane := func(kind string) string { return s.URN(t, kind, "cluster.cp-0") }
	harmless := []string{
		s.URN(t, "MachinePlan", "cluster"), s.URN(t, "ClusterInit", "cluster.cp"), s.URN(t, "KubeadmAddons", "cluster.cp"),
		controlPlane("Machine"), controlPlane("Node"), s.URN(t, "Machine", "cluster.general-0"), s.URN(t, "Node", "cluster.general-0"),
		s.URN(t, "slipway", "cluster-lifecycle"), s.URN(t, "slipway", "cluster-planner"), s.URN(t, "vsphere", "cluster"),
	}
	var together []string
	for _, urn := range harmless {
		together = append(together, "--replace", urn)
		if !thorough {
			continue
		}
		s.Up(t, "--replace", urn)
		if strings.Contains(urn, "pulumi:providers:") {
			// The engine itself refuses to replace a provider and leave its resources out.
			s.MustRefuse(t, func() {}, harness.UpArgs("--target-replace", urn), "error: provider")
			s.Up(t)
		} else {
			s.Up(t, "--target-replace", urn)
		}
	}
	s.Up(t, together...)
	harness.MustBeUntouched(t, before)

	nothing := func() {}
	s.MustRefuse(t, nothing, harness.UpArgs("--replace", s.URN(t, "ClusterIdentity", "cluster")), "a new identity would disown it")
	s.MustRefuse(t, nothing, harness.UpArgs("--target-replace", controlPlane("VirtualMachine")), "name it in the setting replace")
	destroyed := []string{controlPlane("Machine")}
	if thorough {
		destroyed = append(destroyed, controlPlane("VirtualMachine"), controlPlane("Node"), harmless[1], harmless[5], harmless[7],
			s.URN(t, "Release", "cluster.cp-cni"), s.URN(t, "kubernetes", "cluster.cp"))
	}
	destroy := func(urn string) []string {
		return []string{"destroy", "--yes", "--skip-preview", "--target", urn, "--target-dependents"}
	}
	for _, urn := range destroyed {
		s.MustRefuse(t, nothing, destroy(urn), "is serving and has no successor")
	}
	if thorough {
		// Here the vSphere plugin may refuse first: the engine asks it about VMs whose inputs have all become unknown.
		s.MustRefuse(t, nothing, destroy(harmless[0]))
	}
	s.Up(t)
	harness.MustBeUntouched(t, before)
	s.MustBeWhole(t)
}

func drainAgainstBudget(t *testing.T, s *harness.Stack) {
	client, before := s.Client(t), harness.VMs(t)
	worker := before[1].Name
	harness.App{Name: "stubborn", Replicas: 1, Node: worker}.Deploy(t, client)
	s.Drain.Timeout = spec.Duration(5 * time.Second)
	s.EditPool(func(p *spec.WorkerPool) { p.CPUs = 3 })
	s.MustFail(t, harness.UpArgs(), "the pod default/stubborn-", "is held by the disruption budget default/stubborn")
	harness.MustBeUntouched(t, before)
	node, err := client.CoreV1().Nodes().Get(t.Context(), worker, metav1.GetOptions{})
	must.Succeed(t, err)
	if node.Spec.Unschedulable {
		t.Errorf("%s is left cordoned", worker)
	}

	s.Drain.Force = true
	s.Up(t)
	s.Drain = spec.Drain{}
	s.MustBeWhole(t)
	must.Succeed(t, client.AppsV1().Deployments(harness.Namespace).Delete(t.Context(), "stubborn", metav1.DeleteOptions{}))
}

func loseControlPlaneAndRestore(t *testing.T, s *harness.Stack) {
	client := s.Client(t)
	must.Succeed(t, harness.PutConfigMap(t.Context(), client, "before-the-snapshot"))
	snapshot := s.Backup(t)
	must.Succeed(t, harness.PutConfigMap(t.Context(), client, "after-the-snapshot"))
	for _, name := range harness.InPool(harness.VMNames(t), spec.ControlPlanePool) {
		harness.Lab(t, "vm", "delete", name)
	}
	workers := harness.VMs(t)
	s.MustRefuse(t, func() {}, harness.UpArgs(), "every control plane VM is gone")

	s.Restore = &spec.Restore{Snapshot: snapshot}
	s.Pulumi(t, "up", "--yes")
	s.Restore = nil
	harness.MustBeUntouched(t, workers)
	s.MustBeWhole(t)
	// The snapshot may have the binding of a kubeconfig that was revoked after it.
	wantRights(t, client, false)
	client = s.Client(t)
	harness.MustHaveConfigMap(t, client, "before-the-snapshot")
	if _, err := client.CoreV1().ConfigMaps(harness.Namespace).Get(t.Context(), "after-the-snapshot", metav1.GetOptions{}); err == nil {
		t.Error("the cluster holds a write from after the snapshot")
	}
	// A Node's status comes back with the snapshot. Only a new pod shows that its kubelet has come back too.
	web := harness.App{Name: "revived", Replicas: 1, Node: workers[0].Name}
	web.Deploy(t, client)
	harness.FetchFrom(t, client, workers[0].Name, web)
	must.Succeed(t, client.AppsV1().Deployments(harness.Namespace).Delete(t.Context(), web.Name, metav1.DeleteOptions{}))
}
