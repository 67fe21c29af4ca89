package e2e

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
	"github.com/slipway/slipway/tests/harness"
)

// guestStack has one worker that joins this stack's control plane. Its name makes its nodes look like a pool
// of the host's.
func guestStack(t *testing.T, s *harness.Stack) *harness.Stack {
	addresses, err := spec.ParseRange("10.20.0.60-10.20.0.69")
	must.Succeed(t, err)
	name := s.StackName + "-guest"
	guest := &harness.Stack{StackName: name, File: filepath.Join(t.TempDir(), "Pulumi."+name+".yaml"), Cluster: spec.Cluster{
		Name: name, KubernetesVersion: s.KubernetesVersion, Placement: s.Placement, Image: s.Image, Network: s.Network, Bootstrap: s.Bootstrap,
		Endpoint:     spec.Endpoint{Type: spec.EndpointDisabled},
		ControlPlane: spec.ControlPlane{External: &spec.External{Stack: "organization/slipway/" + s.StackName}},
		WorkerPools:  map[string]spec.WorkerPool{"edge": {Machines: spec.Machines{Replicas: new(1)}}},
	}}
	guest.Network.Addresses = []spec.Range{addresses}
	guest.Init(t)
	return guest
}

func hostWorkers(t *testing.T, s *harness.Stack) {
	guest, client, hostVMs, files := guestStack(t, s), s.Client(t), harness.VMs(t), harness.DatastoreFiles(t)
	// With two replicas and a budget of one, a node can be drained.
	web := harness.App{Name: "guest-web", Replicas: 2, Pool: "edge"}
	worker := func(t *testing.T) string {
		workers := harness.InPool(harness.VMNames(t), "edge")
		if len(workers) != 1 || len(harness.VMNames(t)) != len(hostVMs)+1 {
			t.Fatalf("the guest should have one VM: %v", harness.VMNames(t))
		}
		harness.AwaitReadiness(t, client, workers[0], true)
		return workers[0]
	}

	harness.Step(t, "a newer kubelet is refused", func(t *testing.T) {
		guest.MustRefuse(t, func() { guest.KubernetesVersion.Minor++ }, harness.UpArgs(), "is newer than the external control plane's v1.34.3")
	})
	joined := harness.Step(t, "join and run a pod", func(t *testing.T) {
		guest.Up(t)
		web.Deploy(t, client)
		if nodes := nodesOf(t, client, web); !slices.Contains(nodes, worker(t)) {
			t.Fatalf("the pods run on %v", nodes)
		}
		if answer := harness.FetchFrom(t, client, worker(t), web); !strings.HasPrefix(answer, web.Name) {
			t.Errorf("the answer is %q", answer)
		}
		guest.MustBeSettled(t)
	})
	harness.Step(t, "the host takes them for none of its own", func(t *testing.T) {
		// A change makes it ask the cluster.
		s.Replace = harness.InPool(harness.VMNames(t), "general")
		if preview := s.Pulumi(t, "preview"); !strings.Contains(preview, "+-3 to replace") {
			t.Errorf("the host should replace its one worker:\n%s", preview)
		}
		s.Replace = nil
	}, joined)
	harness.Step(t, "roll, with the kubeconfig as a secret", func(t *testing.T) {
		old := worker(t)
		guest.ControlPlane.External = &spec.External{}
		guest.Secrets = map[string]spec.Text{"controlPlane.external.kubeconfig": spec.Text(s.Outputs(t).Kubeconfig)}
		guest.WorkerPools["edge"] = spec.WorkerPool{Machines: spec.Machines{Replicas: new(1), CPUs: 3}}
		guest.Up(t)
		if worker(t) == old || slices.ContainsFunc(harness.ListNodes(t, client), func(node corev1.Node) bool { return node.Name == old }) {
			t.Fatalf("%s is still there", old)
		}
		if exposed := string(guest.Export(t)) + guest.Log.String(); strings.Contains(exposed, "client-key-data") {
			t.Error("the kubeconfig is readable in the state or the log")
		}
	}, joined)
	harness.Step(t, "destroy removes the guest's nodes and nothing else", func(t *testing.T) {
		guest.Pulumi(t, "destroy", "--yes", "--skip-preview")
		harness.MustBeUntouched(t, hostVMs)
		harness.MustEqual(t, "files", harness.DatastoreFiles(t), files)
		s.MustBeWhole(t)
		if nodes := nodesOf(t, client, web); slices.ContainsFunc(nodes, func(node string) bool { return strings.HasPrefix(node, guest.Name) }) {
			t.Errorf("pods were left on %v", nodes)
		}
		must.Succeed(t, client.AppsV1().Deployments(harness.Namespace).Delete(t.Context(), web.Name, metav1.DeleteOptions{}))
	}, joined)
}

func nodesOf(t *testing.T, client *kubernetes.Clientset, a harness.App) (nodes []string) {
	t.Helper()
	pods, err := client.CoreV1().Pods(harness.Namespace).List(t.Context(), metav1.ListOptions{LabelSelector: "app=" + a.Name})
	must.Succeed(t, err)
	for _, pod := range pods.Items {
		nodes = append(nodes, pod.Spec.NodeName)
	}
	return nodes
}
