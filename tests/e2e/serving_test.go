package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// TestSoakServing rolls to machines that turn Ready and do not work.
func TestSoakServing(t *testing.T) {
	s := harness.SoakStack(t, "serving", 1, 1)
	harness.Setup(t, "create", func(t *testing.T) { s.Up(t) })
	s.Change(t, "controllers that do nothing stop the roll", func(t *testing.T) {
		s.ControlPlane.ControllerManager.Args = map[string]spec.Text{"controllers": "-deployment-controller"}
		stopsAtTheFirstMachine(t, s, "kube-controller-manager on serving-cp-0-g2 makes no pod", "controlPlane.controllerManager.args")
		s.ControlPlane.ControllerManager.Args = nil
	})
	s.Change(t, "an API server that reaches no kubelet does", func(t *testing.T) {
		s.ControlPlane.APIServer.Args = map[string]spec.Text{"kubelet-certificate-authority": "/etc/kubernetes/pki/front-proxy-ca.crt"}
		stopsAtTheFirstMachine(t, s, "does not reach the kubelet", "x509")
		s.ControlPlane.APIServer.Args = nil
	})
	stopped := s.Change(t, "a template whose pod network cannot work does", func(t *testing.T) {
		s.Image.Template = harness.GoodTemplate + "-nonetwork"
		stopsAtTheFirstMachine(t, s, "its pod network does not work")
		s.Image.Template = harness.GoodTemplate
	})
	s.Change(t, "taking the changes back converges", func(t *testing.T) {
		workers := harness.VMs(t)[len(harness.VMs(t))-1:]
		s.Up(t)
		s.MustBeWhole(t)
		harness.MustBeUntouched(t, workers)
	}, stopped)
	rotating := s.Change(t, "kubelets are verified, and may ask for their own certificates", func(t *testing.T) {
		s.ControlPlane.APIServer.Args = map[string]spec.Text{"kubelet-certificate-authority": "/etc/kubernetes/pki/ca.crt"}
		s.Kubelet.Args = map[string]spec.Text{"rotate-server-certificates": "true"}
		s.Up(t)
		s.MustBeWhole(t)
		mustReachEveryKubelet(t, s)
	})
	s.Change(t, "an update approves a kubelet's renewal", func(t *testing.T) {
		worker := harness.InPool(harness.VMNames(t), "general")[0]
		harness.Lab(t, "vm", "exec", worker, "--", "sh", "-c", "rm /var/lib/kubelet/pki/kubelet-server-* && systemctl restart kubelet")
		harness.Eventually(t, time.Minute, func(context.Context) error {
			if _, err := s.TryPulumi(t, "preview", "--expect-no-changes"); err == nil {
				return fmt.Errorf("no request of %s is seen", worker)
			}
			return nil
		})
		s.Up(t)
		mustReachEveryKubelet(t, s)
	}, rotating)
	harness.Step(t, "destroy", func(t *testing.T) { s.Destroy(t) })
}

// stopsAtTheFirstMachine runs an update that must fail well before its timeout, and leave the cluster as it was.
func stopsAtTheFirstMachine(t *testing.T, s *harness.Stack, want ...string) {
	t.Helper()
	before := slices.DeleteFunc(harness.VMs(t), func(vm harness.VM) bool { return vm.PowerState != "poweredOn" })
	client := s.Client(t)
	out := s.MustFail(t, harness.UpArgs(), append(want, "joined, but does not serve", "was taken out of the cluster again")...)
	t.Log(out[strings.LastIndex(out, "Diagnostics:"):])
	if strings.Contains(out, "timed out: ") {
		t.Error("the update waited for its timeout")
	}
	harness.MustBeUntouched(t, before)
	if names := harness.VMNames(t); len(names) != len(before)+1 {
		t.Fatalf("the roll should have made one VM: %v", names)
	}
	must.Succeed(t, harness.CheckReady(t.Context(), client, len(before)))
	harness.MustEqual(t, "etcd members", harness.EtcdMembers(t, before[0].Name), []string{before[0].Name})
	// A new Deployment that answers across nodes takes the controllers, the scheduler, DNS and the pod network.
	web := harness.App{Name: fmt.Sprint("web-", time.Now().Unix()), Replicas: 1, Node: before[1].Name}
	web.Deploy(t, client)
	harness.FetchFrom(t, client, before[0].Name, web)
	must.Succeed(t, client.AppsV1().Deployments(harness.Namespace).Delete(t.Context(), web.Name, metav1.DeleteOptions{}))
}

func mustReachEveryKubelet(t *testing.T, s *harness.Stack) {
	t.Helper()
	client := s.Client(t)
	for _, node := range harness.ListNodes(t, client) {
		harness.Eventually(t, time.Minute, func(ctx context.Context) error {
			return client.CoreV1().RESTClient().Get().AbsPath("/api/v1/nodes", node.Name, "proxy/healthz").Do(ctx).Error()
		})
	}
}

// checkDNSIsSpread also finds any pod that Slipway's checks have left.
func checkDNSIsSpread(t *testing.T, s *harness.Stack) {
	client := s.Client(t)
	harness.Eventually(t, 2*time.Minute, func(ctx context.Context) error {
		pods, err := client.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		nodes := map[string]bool{}
		for _, pod := range pods.Items {
			if strings.HasPrefix(pod.Name, "slipway-") {
				return fmt.Errorf("the pod %s is left", pod.Name)
			}
			if pod.Labels["k8s-app"] == "kube-dns" && pod.DeletionTimestamp == nil {
				nodes[pod.Spec.NodeName] = true
			}
		}
		budgets, err := client.PolicyV1().PodDisruptionBudgets(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		guards := func(b policyv1.PodDisruptionBudget) bool {
			return b.Status.CurrentHealthy == 2 && b.Status.DisruptionsAllowed == 1
		}
		if len(nodes) != 2 || !slices.ContainsFunc(budgets.Items, guards) {
			return fmt.Errorf("CoreDNS runs on %v, under the budgets %v", nodes, budgets.Items)
		}
		return nil
	})
}

// checkMetrics needs metrics-server, which verifies each kubelet against the cluster's authority.
func checkMetrics(t *testing.T, s *harness.Stack) {
	client, names := s.Client(t), harness.VMNames(t)
	harness.Eventually(t, 3*time.Minute, func(ctx context.Context) error {
		answer, err := client.Discovery().RESTClient().Get().AbsPath("/apis/metrics.k8s.io/v1beta1/nodes").DoRaw(ctx)
		for _, name := range names {
			if err == nil && !strings.Contains(string(answer), `"`+name+`"`) {
				return fmt.Errorf("there are no metrics of %s", name)
			}
		}
		return err
	})
}
