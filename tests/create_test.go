package tests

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
)

// TestLocal is what `make up` does, and what becomes of that cluster when it is ill-treated.
func TestLocal(t *testing.T) { highlyAvailableCluster(t, localStack(t)) }

func TestKubeVIP(t *testing.T) {
	if _, err := exec.LookPath("kube-vip"); err != nil {
		t.Skip("kube-vip is not on PATH")
	}
	s := newStack(t, "kubevip", 3, 2)
	s.Endpoint = spec.Endpoint{Type: spec.EndpointKubeVIP, Host: s.Endpoint.Host}
	highlyAvailableCluster(t, s, s.checkStall, func(t *testing.T) {
		for _, name := range inPool(vmNames(t), spec.ControlPlanePool) {
			if manifest := lab(t, "vm", "exec", name, "--", "cat", "/etc/kubernetes/manifests/kube-vip.yaml"); strings.Contains(manifest, "super-admin") {
				t.Errorf("kube-vip on %s kept the rights that it needed during init", name)
			}
		}
		s.Replace = []string{holderOf(t, s.Endpoint.Host)}
		writer := startWriter(t, s.client(t), "handover")
		s.up(t)
		writer.finish(t, "API writes while the holder is replaced", 2*time.Second)
		s.mustBeWhole(t)
	})
}

func highlyAvailableCluster(t *testing.T, s *stack, more ...func(*testing.T)) {
	step(t, "one up builds it", func(t *testing.T) {
		out := s.must(t, "up", "--yes")
		for _, stage := range []string{"waiting for the guest", "running kubeadm"} {
			if !strings.Contains(out, stage) {
				t.Errorf("no status line says %q:\n%s", stage, out)
			}
		}
		s.mustBeWhole(t)
	})
	step(t, "the control planes are kept on distinct hosts", mustBeApart)
	step(t, "nodes know themselves without a cloud controller", s.checkNodes)
	step(t, "a pod reaches a Service on another worker by name", func(t *testing.T) {
		client, workers := s.client(t), inPool(vmNames(t), "general")
		web := app{name: "web", replicas: 1, node: workers[0]}
		web.deploy(t, client)
		if answer := fetchFrom(t, client, workers[1], web); !strings.HasPrefix(answer, "web-") {
			t.Errorf("the answer is %q, not the pod's name", answer)
		}
		must.Succeed(t, client.AppsV1().Deployments(namespace).Delete(t.Context(), web.name, metav1.DeleteOptions{}))
	})
	step(t, "CoreDNS is spread, and has a budget", s.checkDNSIsSpread)
	if len(s.Addons) > 0 {
		step(t, "metrics-server verifies every kubelet", s.checkMetrics)
	}
	step(t, "a second preview is empty", s.mustBeSettled)
	step(t, "no secret is readable", func(t *testing.T) {
		mustEqual(t, "guestinfo with a secret", s.leaksInGuestinfo(t), nil)
		s.mustNotLeakToOperator(t)
	})
	step(t, "Secrets are encrypted at rest", s.checkEncryption)
	for _, run := range more {
		step(t, "the endpoint's own checks", run)
	}
	// A slow failover fails the test, but need not keep the destroy from being tried.
	t.Run("the API outlives the holder of its address", func(t *testing.T) {
		holder, writer := holderOf(t, s.Endpoint.Host), startWriter(t, s.client(t), "failover")
		// The writer's one connection learns of the move only at its next retransmission, whose interval doubles.
		knocker := startKnocker(t, s)
		time.Sleep(2 * time.Second)
		lab(t, "vm", "off", holder)
		fresh, kept := s.failoverLimits()
		time.Sleep(max(16*time.Second, kept+2*time.Second))
		knocker.finish(t, "new connections", fresh)
		writer.finish(t, "API writes", kept)
	})
	step(t, "destroy leaves nothing of a dead cluster", func(t *testing.T) {
		lab(t, "vm", "delete", holderOf(t, s.Endpoint.Host))
		s.destroy(t)
		mustBeApart(t)
	})
}

func (s *stack) checkNodes(t *testing.T) {
	machines, out := vms(t), s.outputs(t)
	if out.Endpoint != "https://"+s.Endpoint.Host+":6443" {
		t.Errorf("the endpoint is %q", out.Endpoint)
	}
	for _, node := range listNodes(t, s.client(t)) {
		vm := machines[slices.IndexFunc(machines, func(vm vm) bool { return vm.Name == node.Name })]
		want := nodeOutput{Name: node.Name, Role: "worker", Pool: "general", ProviderID: "vsphere://" + vm.UUID}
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
		mustEqual(t, "the taints of "+node.Name, taints, wantTaints)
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
func (s *stack) checkEncryption(t *testing.T) {
	client := s.client(t)
	const visible, hidden = "a-config-map-in-clear", "a-value-to-be-hidden"
	must.Succeed(t, putConfigMap(t.Context(), client, visible))
	_, err := client.CoreV1().Secrets(namespace).Create(t.Context(),
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "probe"}, StringData: map[string]string{"value": hidden}}, metav1.CreateOptions{})
	must.Succeed(t, err)
	database, err := os.ReadFile(s.backup(t))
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
