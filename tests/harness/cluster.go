package harness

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
	"github.com/slipway/slipway/internal/testutil/must"
)

// Namespace holds the objects that tests make.
const Namespace = metav1.NamespaceDefault

// RESTConfig comes from the stack's kubeconfig.
func (s *Stack) RESTConfig(t *testing.T) *rest.Config {
	t.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(s.Outputs(t).Kubeconfig))
	must.Succeed(t, err)
	return config
}

// Client is an ordinary one, made from the stack's kubeconfig.
func (s *Stack) Client(t *testing.T) *kubernetes.Clientset {
	t.Helper()
	config := s.RESTConfig(t)
	config.Timeout, config.QPS = 20*time.Second, -1
	client, err := kubernetes.NewForConfig(config)
	must.Succeed(t, err)
	return client
}

// ClientFor makes a client with a timeout.
func ClientFor(t *testing.T, config *rest.Config) *kubernetes.Clientset {
	t.Helper()
	config.Timeout = 20 * time.Second
	client, err := kubernetes.NewForConfig(config)
	must.Succeed(t, err)
	return client
}

// ListNodes waits up to a minute for the API to answer.
func ListNodes(t *testing.T, client *kubernetes.Clientset) []corev1.Node {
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

// CheckReady wants so many nodes, and each of them Ready.
func CheckReady(ctx context.Context, client *kubernetes.Clientset, nodes int) error {
	list, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	all, ready := len(list.Items), len(slices.DeleteFunc(list.Items, func(n corev1.Node) bool { return !isReady(n) }))
	if all != nodes || ready != nodes {
		return fmt.Errorf("%d of %d nodes are Ready, want %d", ready, all, nodes)
	}
	return nil
}

// AwaitReadiness waits until a node is Ready, or until it is not.
func AwaitReadiness(t *testing.T, client *kubernetes.Clientset, name string, ready bool) {
	t.Helper()
	Eventually(t, 3*time.Minute, func(ctx context.Context) error {
		node, err := client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err == nil && isReady(*node) != ready {
			return fmt.Errorf("the readiness of %s is not %t", name, ready)
		}
		return err
	})
}

// EtcdMembers asks etcd itself, from inside a guest. A member that never started has no name.
func EtcdMembers(t *testing.T, controlPlane string) (names []string) {
	t.Helper()
	const dir = "/etc/kubernetes/pki/etcd/"
	list := Decode[struct{ Members []struct{ Name string } }](t, Run(t, "lab", "vm", "exec", controlPlane, "--",
		"curl", "-sS", "--max-time", "20", "--cacert", dir+"ca.crt", "--cert", dir+"healthcheck-client.crt", "--key",
		dir+"healthcheck-client.key",
		"-d", "{}", "https://localhost:2379/v3/cluster/member/list"))
	for _, member := range list.Members {
		names = append(names, member.Name)
	}
	return names
}

// MustBeWhole checks that vCenter, Kubernetes, etcd and the outputs all hold exactly the spec's machines.
func (s *Stack) MustBeWhole(t *testing.T) {
	t.Helper()
	client, names := s.Client(t), VMNames(t)
	total := 0
	for _, pool := range s.Pools() {
		total += *pool.Replicas
		if len(InPool(names, pool.Name)) != *pool.Replicas {
			t.Fatalf("the pool %s should have %d VMs: %v", pool.Name, *pool.Replicas, names)
		}
	}
	if len(names) != total {
		t.Fatalf("there should be %d VMs: %v", total, names)
	}

	names = slices.DeleteFunc(names, func(name string) bool { return s.IsBalancer(PoolOf(s.Name, name)) })
	var nodes, exported, addresses []string
	for _, node := range ListNodes(t, client) {
		AwaitReadiness(t, client, node.Name, true)
		if node.Spec.Unschedulable {
			t.Fatalf("%s is cordoned", node.Name)
		}
		nodes = append(nodes, node.Name)
	}
	for _, node := range s.Outputs(t).Nodes {
		if slices.Contains(addresses, node.Address) {
			t.Fatalf("two nodes have %s", node.Address)
		}
		exported, addresses = append(exported, node.Name), append(addresses, node.Address)
	}
	MustEqual(t, "nodes", nodes, names)
	MustEqual(t, "the output nodes", exported, names)
	controlPlanes := InPool(names, spec.ControlPlanePool)
	MustEqual(t, "etcd members", EtcdMembers(t, controlPlanes[0]), controlPlanes)

	for _, vm := range VMs(t) {
		if vm.Guestinfo["guestinfo.slipway.payload"] != "" {
			t.Fatalf("%s still has its payload", vm.Name)
		}
	}
	tokens, err := client.CoreV1().Secrets(metav1.NamespaceSystem).List(t.Context(),
		metav1.ListOptions{FieldSelector: "type=" + string(corev1.SecretTypeBootstrapToken)})
	must.Succeed(t, err)
	if len(tokens.Items) > 0 {
		t.Fatalf("the join token %s was not revoked", tokens.Items[0].Name)
	}
}

// PutConfigMap creates an empty ConfigMap, which stands for a user's data.
func PutConfigMap(ctx context.Context, client *kubernetes.Clientset, name string) error {
	_, err := client.CoreV1().ConfigMaps(Namespace).Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}},
		metav1.CreateOptions{})
	return err
}

// MustHaveConfigMap waits for one that [PutConfigMap] made.
func MustHaveConfigMap(t *testing.T, client *kubernetes.Clientset, name string) {
	t.Helper()
	Eventually(t, time.Minute, func(ctx context.Context) error {
		_, err := client.CoreV1().ConfigMaps(Namespace).Get(ctx, name, metav1.GetOptions{})
		return err
	})
}
