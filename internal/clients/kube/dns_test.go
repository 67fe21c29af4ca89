package kube

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/testutil/must"
)

var dnsSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"k8s-app": "kube-dns"}}

func dnsDeployment() *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: inSystem(coreDNS),
		Spec: appsv1.DeploymentSpec{Selector: dnsSelector, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: dnsSelector.MatchLabels},
			Spec: corev1.PodSpec{
				Containers:  []corev1.Container{{Name: coreDNS, Image: "mirror.example.test/coredns:v1.14.2"}},
				Tolerations: []corev1.Toleration{{Key: kubeadm.ControlPlaneRole, Effect: corev1.TaintEffectNoSchedule}},
			},
		}},
	}
}

var readyPod = corev1.PodStatus{
	Phase:      corev1.PodRunning,
	Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
}

func dnsPod(name, node, address string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: inSystem(name), Spec: corev1.PodSpec{NodeName: node}, Status: readyPod}
	pod.Labels, pod.Status.PodIP = dnsSelector.MatchLabels, address
	return pod
}

func readyNode(name string, taints ...string) *corev1.Node {
	node := newNode(corev1.ConditionTrue)
	node.Name = name
	for _, key := range taints {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	}
	return node
}

func TestCoreDNSIsSpreadOnlyWhereAnotherNodeWouldTakeIt(t *testing.T) {
	for name, test := range map[string]struct {
		other    *corev1.Node
		secondOn string
		left     int
	}{
		"a worker has joined":      {readyNode("b"), "a", 1},
		"a control plane has":      {readyNode("b", kubeadm.ControlPlaneRole), "a", 1},
		"they are apart":           {readyNode("b"), "b", 2},
		"the other is tainted":     {readyNode("b", "gpu"), "a", 2},
		"the other is not yet fit": {newNode(corev1.ConditionFalse), "a", 2},
	} {
		api := newEvictingAPI(t, dnsDeployment(), readyNode("a"), test.other, dnsPod("one", "a", ""), dnsPod("two", test.secondOn, ""))
		must.Succeed(t, (&Client{api: api}).SpreadDNS(t.Context()))
		if left := len(api.pods()); left != test.left {
			t.Errorf("%s: %d pods are left, want %d", name, left, test.left)
		}
	}
}

func TestCoreDNSHasABudgetThatHoldsNoDrainForEver(t *testing.T) {
	cordoned := readyNode("b")
	cordoned.Spec.Unschedulable = true
	budget := func(name string) *policyv1.PodDisruptionBudget {
		return &policyv1.PodDisruptionBudget{ObjectMeta: inSystem(name), Spec: policyv1.PodDisruptionBudgetSpec{Selector: dnsSelector}}
	}
	for name, test := range map[string]struct {
		objects []runtime.Object
		want    []string
	}{
		"two nodes":           {[]runtime.Object{dnsDeployment(), readyNode("b")}, []string{dnsBudget}},
		"it exists":           {[]runtime.Object{dnsDeployment(), readyNode("b"), budget(dnsBudget)}, []string{dnsBudget}},
		"one node is left":    {[]runtime.Object{dnsDeployment(), cordoned, budget(dnsBudget)}, nil},
		"the user has one":    {[]runtime.Object{dnsDeployment(), readyNode("b"), budget(dnsBudget), budget("mine")}, []string{"mine"}},
		"CoreDNS was removed": {[]runtime.Object{readyNode("b"), budget(dnsBudget)}, nil},
	} {
		c, api := newClient(append(test.objects, readyNode("a"))...)
		must.Succeed(t, c.EnsureDNSBudget(t.Context(), 2))
		list, err := api.PolicyV1().PodDisruptionBudgets(metav1.NamespaceSystem).List(t.Context(), metav1.ListOptions{})
		must.Succeed(t, err)
		var got []string
		for _, item := range list.Items {
			got = append(got, item.Name)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
