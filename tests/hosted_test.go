package tests

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

// guestStack has one worker that joins this stack's control plane. Its name makes its nodes look like a pool
// of the host's.
func (s *stack) guestStack(t *testing.T) *stack {
	addresses, err := spec.ParseRange("10.20.0.60-10.20.0.69")
	must.Succeed(t, err)
	name := s.name + "-guest"
	guest := &stack{name: name, file: filepath.Join(t.TempDir(), "Pulumi."+name+".yaml"), Cluster: spec.Cluster{
		Name: name, KubernetesVersion: s.KubernetesVersion, Placement: s.Placement, Image: s.Image, Network: s.Network, Bootstrap: s.Bootstrap,
		Endpoint:     spec.Endpoint{Type: spec.EndpointDisabled},
		ControlPlane: spec.ControlPlane{External: &spec.External{Stack: "organization/slipway/" + s.name}},
		WorkerPools:  map[string]spec.WorkerPool{"edge": {Machines: spec.Machines{Replicas: new(1)}}},
	}}
	guest.Network.Addresses = []spec.Range{addresses}
	guest.initialise(t)
	return guest
}

func (s *stack) hostWorkers(t *testing.T) {
	guest, client, hostVMs, files := s.guestStack(t), s.client(t), vms(t), datastoreFiles(t)
	// With two replicas and a budget of one, a node can be drained.
	web := app{name: "guest-web", replicas: 2, pool: "edge"}
	worker := func(t *testing.T) string {
		workers := inPool(vmNames(t), "edge")
		if len(workers) != 1 || len(vmNames(t)) != len(hostVMs)+1 {
			t.Fatalf("the guest should have one VM: %v", vmNames(t))
		}
		awaitReadiness(t, client, workers[0], true)
		return workers[0]
	}

	step(t, "a newer kubelet is refused", func(t *testing.T) {
		guest.refuses(t, func() { guest.KubernetesVersion.Minor++ }, upArgs(), "is newer than the external control plane's v1.34.3")
	})
	step(t, "join and run a pod", func(t *testing.T) {
		guest.up(t)
		web.deploy(t, client)
		if nodes := nodesOf(t, client, web); !slices.Contains(nodes, worker(t)) {
			t.Fatalf("the pods run on %v", nodes)
		}
		if answer := fetchFrom(t, client, worker(t), web); !strings.HasPrefix(answer, web.name) {
			t.Errorf("the answer is %q", answer)
		}
		guest.mustBeSettled(t)
	})
	step(t, "the host takes them for none of its own", func(t *testing.T) {
		// A change makes it ask the cluster.
		s.Replace = inPool(vmNames(t), "general")
		if preview := s.must(t, "preview"); !strings.Contains(preview, "+-3 to replace") {
			t.Errorf("the host should replace its one worker:\n%s", preview)
		}
		s.Replace = nil
	})
	step(t, "roll, with the kubeconfig as a secret", func(t *testing.T) {
		old := worker(t)
		guest.ControlPlane.External = &spec.External{}
		guest.secrets = map[string]spec.Text{"controlPlane.external.kubeconfig": spec.Text(s.outputs(t).Kubeconfig)}
		guest.WorkerPools["edge"] = spec.WorkerPool{Machines: spec.Machines{Replicas: new(1), CPUs: 3}}
		guest.up(t)
		if worker(t) == old || slices.ContainsFunc(listNodes(t, client), func(node corev1.Node) bool { return node.Name == old }) {
			t.Fatalf("%s is still there", old)
		}
		if exposed := string(guest.export(t)) + guest.log.String(); strings.Contains(exposed, "client-key-data") {
			t.Error("the kubeconfig is readable in the state or the log")
		}
	})
	step(t, "destroy removes the guest's nodes and nothing else", func(t *testing.T) {
		guest.must(t, "destroy", "--yes", "--skip-preview")
		mustBeUntouched(t, hostVMs)
		mustEqual(t, "files", datastoreFiles(t), files)
		s.mustBeWhole(t)
		if nodes := nodesOf(t, client, web); slices.ContainsFunc(nodes, func(node string) bool { return strings.HasPrefix(node, guest.Name) }) {
			t.Errorf("pods were left on %v", nodes)
		}
		must.Succeed(t, client.AppsV1().Deployments(namespace).Delete(t.Context(), web.name, metav1.DeleteOptions{}))
	})
}

func nodesOf(t *testing.T, client *kubernetes.Clientset, a app) (nodes []string) {
	t.Helper()
	pods, err := client.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{LabelSelector: "app=" + a.name})
	must.Succeed(t, err)
	for _, pod := range pods.Items {
		nodes = append(nodes, pod.Spec.NodeName)
	}
	return nodes
}
