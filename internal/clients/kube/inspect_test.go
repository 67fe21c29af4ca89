package kube

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/testutil/must"
)

func TestAnInspectionTellsWhoseCordonItIsAndWhatIsNotReady(t *testing.T) {
	component := func(name string, ready bool) *corev1.Pod {
		pod := &corev1.Pod{ObjectMeta: inSystem(name), Spec: corev1.PodSpec{NodeName: nodeName}}
		pod.Labels = map[string]string{"tier": "control-plane", "component": name}
		pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "x"}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Ready: ready}}
		return pod
	}
	byHand := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "other"}, Spec: corev1.NodeSpec{Unschedulable: true}}
	c, _ := newClient(newNode(corev1.ConditionTrue), byHand, component("etcd", true), component("kube-scheduler", false))
	must.Succeed(t, c.Cordon(t.Context(), nodeName))
	nodes, err := c.Inspect(t.Context())
	must.Succeed(t, err)
	if own, other := nodes[nodeName], nodes["other"]; !own.Ready || !own.Draining ||
		!slices.Equal(own.NotReadyComponents, []string{"kube-scheduler"}) || !other.Cordoned || other.Draining {
		t.Errorf("got %+v", nodes)
	}
}

func TestWhatWasTakenOffByHandIsPutBackButNoStartupTaint(t *testing.T) {
	lasting := corev1.Taint{Key: "gpu", Value: "a", Effect: corev1.TaintEffectNoSchedule}
	startup := corev1.Taint{Key: "node.cilium.io/agent-not-ready", Effect: corev1.TaintEffectNoExecute}
	labels, taints := map[string]string{"tier": "web"}, []corev1.Taint{lasting, startup}
	c, _ := newClient(newNode(corev1.ConditionTrue))
	expect := func(whole bool, want ...string) {
		t.Helper()
		labelsAndTaints, err := c.LabelsAndTaints(t.Context())
		must.Succeed(t, err)
		if got := labelsAndTaints[nodeName]; got.HasLabels(labels) != whole || !slices.Equal(got.Taints, want) {
			t.Errorf("got %+v", got)
		}
	}
	must.Succeed(t, c.editNode(t.Context(), nodeName, func(node *corev1.Node) { node.Spec.Taints = taints }))
	must.Succeed(t, c.SyncLabelsAndTaints(t.Context(), nodeName, labels, taints))
	expect(true, lasting.ToString(), startup.ToString())
	must.Succeed(t, c.editNode(t.Context(), nodeName, func(node *corev1.Node) { node.Labels, node.Spec.Taints = nil, nil }))
	expect(false)
	must.Succeed(t, c.SyncLabelsAndTaints(t.Context(), nodeName, labels, taints))
	expect(true, lasting.ToString())
}
