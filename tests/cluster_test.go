package tests

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

const namespace = metav1.NamespaceDefault

func (s *stack) restConfig(t *testing.T) *rest.Config {
	t.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(s.outputs(t).Kubeconfig))
	must.Succeed(t, err)
	return config
}

// client is an ordinary one, made from the stack's kubeconfig.
func (s *stack) client(t *testing.T) *kubernetes.Clientset {
	t.Helper()
	config := s.restConfig(t)
	config.Timeout, config.QPS = 20*time.Second, -1
	client, err := kubernetes.NewForConfig(config)
	must.Succeed(t, err)
	return client
}

func listNodes(t *testing.T, client *kubernetes.Clientset) []corev1.Node {
	t.Helper()
	list, err := wait.Value(t.Context(), time.Minute, func(ctx context.Context) (*corev1.NodeList, error) {
		return client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	})
	must.Succeed(t, err)
	return list.Items
}

func isReady(node corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// checkReady wants so many nodes, and each of them Ready.
func checkReady(ctx context.Context, client *kubernetes.Clientset, nodes int) error {
	list, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	if all, ready := len(list.Items), len(slices.DeleteFunc(list.Items, func(n corev1.Node) bool { return !isReady(n) })); all != nodes || ready != nodes {
		return fmt.Errorf("%d of %d nodes are Ready, want %d", ready, all, nodes)
	}
	return nil
}

func awaitReadiness(t *testing.T, client *kubernetes.Clientset, name string, ready bool) {
	t.Helper()
	eventually(t, 3*time.Minute, func(ctx context.Context) error {
		node, err := client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err == nil && isReady(*node) != ready {
			return fmt.Errorf("the readiness of %s is not %t", name, ready)
		}
		return err
	})
}

// etcdMembers asks etcd itself, from inside a guest. A member that never started has no name.
func etcdMembers(t *testing.T, controlPlane string) (names []string) {
	t.Helper()
	const dir = "/etc/kubernetes/pki/etcd/"
	list := decode[struct{ Members []struct{ Name string } }](t, run(t, "lab", "vm", "exec", controlPlane, "--",
		"curl", "-sS", "--max-time", "20", "--cacert", dir+"ca.crt", "--cert", dir+"healthcheck-client.crt", "--key", dir+"healthcheck-client.key",
		"-d", "{}", "https://localhost:2379/v3/cluster/member/list"))
	for _, member := range list.Members {
		names = append(names, member.Name)
	}
	return names
}

// mustBeWhole checks that vCenter, Kubernetes, etcd and the outputs all hold exactly the spec's machines.
func (s *stack) mustBeWhole(t *testing.T) {
	t.Helper()
	client, names := s.client(t), vmNames(t)
	total := 0
	for _, pool := range s.Pools() {
		if total += *pool.Replicas; len(inPool(names, pool.Name)) != *pool.Replicas {
			t.Fatalf("the pool %s should have %d VMs: %v", pool.Name, *pool.Replicas, names)
		}
	}
	if len(names) != total {
		t.Fatalf("there should be %d VMs: %v", total, names)
	}

	names = slices.DeleteFunc(names, func(name string) bool { return s.IsBalancer(poolOf(s.Name, name)) })
	var nodes, exported, addresses []string
	for _, node := range listNodes(t, client) {
		awaitReadiness(t, client, node.Name, true)
		if node.Spec.Unschedulable {
			t.Fatalf("%s is cordoned", node.Name)
		}
		nodes = append(nodes, node.Name)
	}
	for _, node := range s.outputs(t).Nodes {
		if slices.Contains(addresses, node.Address) {
			t.Fatalf("two nodes have %s", node.Address)
		}
		exported, addresses = append(exported, node.Name), append(addresses, node.Address)
	}
	mustEqual(t, "nodes", nodes, names)
	mustEqual(t, "the output nodes", exported, names)
	controlPlanes := inPool(names, spec.ControlPlanePool)
	mustEqual(t, "etcd members", etcdMembers(t, controlPlanes[0]), controlPlanes)

	for _, vm := range vms(t) {
		if vm.Guestinfo["guestinfo.slipway.payload"] != "" {
			t.Fatalf("%s still has its payload", vm.Name)
		}
	}
	tokens, err := client.CoreV1().Secrets(metav1.NamespaceSystem).List(t.Context(),
		metav1.ListOptions{FieldSelector: "type=" + string(corev1.SecretTypeBootstrapToken)})
	if must.Succeed(t, err); len(tokens.Items) > 0 {
		t.Fatalf("the join token %s was not revoked", tokens.Items[0].Name)
	}
}

func poolOf(cluster, text string) string {
	name, _ := machine.ParseName(cluster, text)
	return name.Pool
}

func putConfigMap(ctx context.Context, client *kubernetes.Clientset, name string) error {
	_, err := client.CoreV1().ConfigMaps(namespace).Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	return err
}

func mustHaveConfigMap(t *testing.T, client *kubernetes.Clientset, name string) {
	t.Helper()
	eventually(t, time.Minute, func(ctx context.Context) error {
		_, err := client.CoreV1().ConfigMaps(namespace).Get(ctx, name, metav1.GetOptions{})
		return err
	})
}

// holderOf returns the VM that has a virtual address.
func holderOf(t *testing.T, address string) (name string) {
	t.Helper()
	eventually(t, time.Minute, func(context.Context) error {
		holders := slices.DeleteFunc(vms(t), func(vm vm) bool { return !slices.Contains(vm.Addresses, address) })
		if len(holders) != 1 {
			return fmt.Errorf("%d VMs hold %s", len(holders), address)
		}
		name = holders[0].Name
		return nil
	})
	return name
}
