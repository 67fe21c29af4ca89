package e2e

import (
	"bytes"
	"os"
	"os/exec"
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

// TestLocal is what `make up` does, and what becomes of that cluster when it is ill-treated.
func TestLocal(t *testing.T) { highlyAvailableCluster(t, harness.LocalStack(t)) }

func TestKubeVIP(t *testing.T) {
	if _, err := exec.LookPath("kube-vip"); err != nil {
		t.Skip("kube-vip is not on PATH")
	}
	s := harness.NewStack(t, "kubevip", 3, 2)
	s.Endpoint = spec.Endpoint{Type: spec.EndpointKubeVIP, Host: s.Endpoint.Host}
	highlyAvailableCluster(t, s, func(t *testing.T) { checkStall(t, s) }, func(t *testing.T) {
		for _, name := range harness.InPool(harness.VMNames(t), spec.ControlPlanePool) {
			manifest := harness.Lab(t, "vm", "exec", name, "--", "cat", "/etc/kubernetes/manifests/kube-vip.yaml")
			if strings.Contains(manifest, "super-admin") {
				t.Errorf("kube-vip on %s kept the rights that it needed during init", name)
			}
		}
		s.Replace = []string{harness.HolderOf(t, s.Endpoint.Host)}
		writer := harness.StartWriter(t, s.Client(t), "handover")
		s.Up(t)
		writer.Finish(t, "API writes while the holder is replaced", 2*time.Second)
		s.MustBeWhole(t)
	})
}

func highlyAvailableCluster(t *testing.T, s *harness.Stack, more ...func(*testing.T)) {
	harness.Setup(t, "one up builds it", func(t *testing.T) {
		out := s.Pulumi(t, "up", "--yes")
		for _, stage := range []string{"waiting for the guest", "running kubeadm"} {
			if !strings.Contains(out, stage) {
				t.Errorf("no status line says %q:\n%s", stage, out)
			}
		}
		s.MustBeWhole(t)
	})
	harness.Step(t, "the control planes are kept on distinct hosts", harness.MustBeApart)
	harness.Step(t, "nodes know themselves without a cloud controller", func(t *testing.T) { checkNodes(t, s) })
	harness.Step(t, "a pod reaches a Service on another worker by name", func(t *testing.T) {
		client, workers := s.Client(t), harness.InPool(harness.VMNames(t), "general")
		web := harness.App{Name: "web", Replicas: 1, Node: workers[0]}
		web.Deploy(t, client)
		if answer := harness.FetchFrom(t, client, workers[1], web); !strings.HasPrefix(answer, "web-") {
			t.Errorf("the answer is %q, not the pod's name", answer)
		}
		must.Succeed(t, client.AppsV1().Deployments(harness.Namespace).Delete(t.Context(), web.Name, metav1.DeleteOptions{}))
	})
	harness.Step(t, "CoreDNS is spread, and has a budget", func(t *testing.T) { checkDNSIsSpread(t, s) })
	if len(s.Addons) > 0 {
		harness.Step(t, "metrics-server verifies every kubelet", func(t *testing.T) { checkMetrics(t, s) })
	}
	harness.Step(t, "a second preview is empty", s.MustBeSettled)
	harness.Step(t, "no secret is readable", func(t *testing.T) {
		harness.MustEqual(t, "guestinfo with a secret", s.LeaksInGuestinfo(t), nil)
		s.MustNotLeakToOperator(t)
	})
	harness.Step(t, "Secrets are encrypted at rest", func(t *testing.T) { checkEncryption(t, s) })
	for _, run := range more {
		s.Change(t, "the endpoint's own checks", run)
	}
	harness.Step(t, "the API outlives the holder of its address", func(t *testing.T) {
		holder, writer := harness.HolderOf(t, s.Endpoint.Host), harness.StartWriter(t, s.Client(t), "failover")
		// The writer's one connection learns of the move only at its next retransmission, whose interval doubles.
		reader := harness.StartReader(t, s)
		time.Sleep(2 * time.Second)
		harness.Lab(t, "vm", "off", holder)
		fresh, kept := failoverLimits(s)
		time.Sleep(max(16*time.Second, kept+2*time.Second))
		reader.Finish(t, "new connections", fresh)
		writer.Finish(t, "API writes", kept)
	})
	harness.Step(t, "destroy leaves nothing of a dead cluster", func(t *testing.T) {
		// The cluster dies with its second control plane. The step before has stopped the first, if it ran.
		if !slices.ContainsFunc(harness.VMs(t), func(vm harness.VM) bool { return vm.PowerState != "poweredOn" }) {
			harness.Lab(t, "vm", "off", harness.HolderOf(t, s.Endpoint.Host))
		}
		harness.Lab(t, "vm", "delete", harness.HolderOf(t, s.Endpoint.Host))
		s.Destroy(t)
		harness.MustBeApart(t)
	})
}

func checkNodes(t *testing.T, s *harness.Stack) {
	machines, out := harness.VMs(t), s.Outputs(t)
	if out.Endpoint != "https://"+s.Endpoint.Host+":6443" {
		t.Errorf("the endpoint is %q", out.Endpoint)
	}
	for _, node := range harness.ListNodes(t, s.Client(t)) {
		vm := machines[slices.IndexFunc(machines, func(vm harness.VM) bool { return vm.Name == node.Name })]
		want := harness.NodeOutput{Name: node.Name, Role: "worker", Pool: "general", ProviderID: "vsphere://" + vm.UUID}
		labels := map[string]string{"example.test/tier": "general", "node-role.kubernetes.io/worker": ""}
		var taints, wantTaints []string
		if strings.Contains(node.Name, "-cp-") {
			want.Role, want.Pool = "control-plane", spec.ControlPlanePool
			labels, wantTaints = map[string]string{"node-role.kubernetes.io/control-plane": ""}, []string{"node-role.kubernetes.io/control-plane"}
		}
		labels[corev1.LabelInstanceTypeStable] = "vsphere-vm.cpu-2.mem-4gb.os-ubuntu"
		for key, value := range labels {
			if have, ok := node.Labels[key]; !ok || have != value {
				t.Errorf("%s lacks the label %s=%s: %v", node.Name, key, value, node.Labels)
			}
		}
		for _, taint := range node.Spec.Taints {
			taints = append(taints, taint.Key)
		}
		harness.MustEqual(t, "the taints of "+node.Name, taints, wantTaints)
		for _, address := range node.Status.Addresses {
			if address.Type == corev1.NodeInternalIP {
				want.Address += address.Address
			}
		}
		if want.Address == s.Endpoint.Host || !slices.Contains(vm.Addresses, want.Address) || node.Spec.ProviderID != want.ProviderID {
			t.Errorf("%s has the address %q and the provider ID %q; its VM is %+v", node.Name, want.Address, node.Spec.ProviderID, vm.Addresses)
		}
		if !slices.Contains(out.Nodes, want) || vm.CPUs != 2 || vm.MemoryMB != 4096 {
			t.Errorf("want %+v with 2 CPUs and 4096 MiB; have %d, %d and %+v", want, vm.CPUs, vm.MemoryMB, out.Nodes)
		}
	}
}

// checkEncryption also shows that etcd holds no credential of vCenter's in any object but a Secret, and
// then asks for the Secrets.
func checkEncryption(t *testing.T, s *harness.Stack) {
	client := s.Client(t)
	const visible, hidden = "a-config-map-in-clear", "a-value-to-be-hidden"
	must.Succeed(t, harness.PutConfigMap(t.Context(), client, visible))
	_, err := client.CoreV1().Secrets(harness.Namespace).Create(t.Context(),
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "probe"}, StringData: map[string]string{"value": hidden}}, metav1.CreateOptions{})
	must.Succeed(t, err)
	database, err := os.ReadFile(s.Backup(t))
	must.Succeed(t, err)
	if !bytes.Contains(database, []byte(visible)) || bytes.Contains(database, []byte(hidden)) {
		t.Error("etcd should hold the ConfigMap in clear, and the Secret not")
	}
	secrets, err := client.CoreV1().Secrets("").List(t.Context(), metav1.ListOptions{})
	must.Succeed(t, err)
	for _, secret := range secrets.Items {
		for _, value := range secret.Data {
			database = append(database, value...)
		}
	}
	if bytes.Contains(database, []byte(os.Getenv("VSPHERE_PASSWORD"))) {
		t.Error("the cluster holds vCenter's password")
	}
}
