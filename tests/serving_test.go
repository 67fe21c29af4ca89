package tests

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
)

// TestSoakServing rolls to machines that turn Ready and do not work.
func TestSoakServing(t *testing.T) {
	s := soakStack(t, "serving", 1, 1)
	step(t, "create", func(t *testing.T) { s.up(t) })
	step(t, "controllers that do nothing stop the roll", func(t *testing.T) {
		s.ControlPlane.ControllerManager.Args = map[string]spec.Text{"controllers": "-deployment-controller"}
		s.stopsAtTheFirstMachine(t, "kube-controller-manager on serving-cp-0-g2 makes no pod", "controlPlane.controllerManager.args")
		s.ControlPlane.ControllerManager.Args = nil
	})
	step(t, "an API server that reaches no kubelet does", func(t *testing.T) {
		s.ControlPlane.APIServer.Args = map[string]spec.Text{"kubelet-certificate-authority": "/etc/kubernetes/pki/front-proxy-ca.crt"}
		s.stopsAtTheFirstMachine(t, "does not reach the kubelet", "x509")
		s.ControlPlane.APIServer.Args = nil
	})
	step(t, "a template whose pod network cannot work does", func(t *testing.T) {
		s.Image.Template = goodTemplate + "-nonetwork"
		s.stopsAtTheFirstMachine(t, "its pod network does not work")
		s.Image.Template = goodTemplate
	})
	step(t, "taking the changes back converges", func(t *testing.T) {
		workers := vms(t)[len(vms(t))-1:]
		s.up(t)
		s.mustBeWhole(t)
		mustBeUntouched(t, workers)
	})
	step(t, "kubelets are verified, and may ask for their own certificates", func(t *testing.T) {
		s.ControlPlane.APIServer.Args = map[string]spec.Text{"kubelet-certificate-authority": "/etc/kubernetes/pki/ca.crt"}
		s.Kubelet.Args = map[string]spec.Text{"rotate-server-certificates": "true"}
		s.up(t)
		s.mustBeWhole(t)
		s.mustReachEveryKubelet(t)
	})
	step(t, "an update approves a kubelet's renewal", func(t *testing.T) {
		worker := inPool(vmNames(t), "general")[0]
		lab(t, "vm", "exec", worker, "--", "sh", "-c", "rm /var/lib/kubelet/pki/kubelet-server-* && systemctl restart kubelet")
		eventually(t, time.Minute, func(context.Context) error {
			if _, err := s.try(t, "preview", "--expect-no-changes"); err == nil {
				return fmt.Errorf("no request of %s is seen", worker)
			}
			return nil
		})
		s.up(t)
		s.mustReachEveryKubelet(t)
	})
	step(t, "destroy", func(t *testing.T) { s.destroy(t) })
}

// stopsAtTheFirstMachine runs an update that must fail well before its timeout, and leave the cluster as it was.
func (s *stack) stopsAtTheFirstMachine(t *testing.T, want ...string) {
	t.Helper()
	before := slices.DeleteFunc(vms(t), func(vm vm) bool { return vm.PowerState != "poweredOn" })
	client := s.client(t)
	out := s.fails(t, upArgs(), append(want, "joined, but does not serve", "was taken out of the cluster again")...)
	if t.Log(out[strings.LastIndex(out, "Diagnostics:"):]); strings.Contains(out, "timed out: ") {
		t.Error("the update waited for its timeout")
	}
	mustBeUntouched(t, before)
	if names := vmNames(t); len(names) != len(before)+1 {
		t.Fatalf("the roll should have made one VM: %v", names)
	}
	must.Succeed(t, checkReady(t.Context(), client, len(before)))
	mustEqual(t, "etcd members", etcdMembers(t, before[0].Name), []string{before[0].Name})
	// A new Deployment that answers across nodes takes the controllers, the scheduler, DNS and the pod network.
	web := app{name: fmt.Sprint("web-", time.Now().Unix()), replicas: 1, node: before[1].Name}
	web.deploy(t, client)
	fetchFrom(t, client, before[0].Name, web)
	must.Succeed(t, client.AppsV1().Deployments(namespace).Delete(t.Context(), web.name, metav1.DeleteOptions{}))
}

func (s *stack) mustReachEveryKubelet(t *testing.T) {
	t.Helper()
	client := s.client(t)
	for _, node := range listNodes(t, client) {
		eventually(t, time.Minute, func(ctx context.Context) error {
			return client.CoreV1().RESTClient().Get().AbsPath("/api/v1/nodes", node.Name, "proxy/healthz").Do(ctx).Error()
		})
	}
}

// checkDNSIsSpread also finds any pod that Slipway's checks have left.
func (s *stack) checkDNSIsSpread(t *testing.T) {
	client := s.client(t)
	eventually(t, 2*time.Minute, func(ctx context.Context) error {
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
func (s *stack) checkMetrics(t *testing.T) {
	client, names := s.client(t), vmNames(t)
	eventually(t, 3*time.Minute, func(ctx context.Context) error {
		answer, err := client.Discovery().RESTClient().Get().AbsPath("/apis/metrics.k8s.io/v1beta1/nodes").DoRaw(ctx)
		for _, name := range names {
			if err == nil && !strings.Contains(string(answer), `"`+name+`"`) {
				return fmt.Errorf("there are no metrics of %s", name)
			}
		}
		return err
	})
}
