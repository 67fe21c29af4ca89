package kube

import (
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/workload"
	"github.com/slipway/slipway/internal/testutil/must"
)

// controlledBy gives an object its name as its UID, and labels it with its app.
func controlledBy(name, app, apiVersion, kind, owner string) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(name), Labels: map[string]string{"app": app}}
	if kind != "" {
		meta.OwnerReferences = []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: owner, UID: types.UID(owner), Controller: new(true)}}
	}
	return meta
}

func servingPod(meta metav1.ObjectMeta, node string, edits ...func(*corev1.Pod)) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{NodeName: node, RestartPolicy: corev1.RestartPolicyAlways}}
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	for _, edit := range edits {
		edit(pod)
	}
	return pod
}

func selecting(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

func TestTheWorkloadsOnANode(t *testing.T) {
	c, _ := newClient(
		// Its status has yet to hear of an eviction.
		&appsv1.Deployment{
			ObjectMeta: controlledBy("web", "web", "", "", ""), Spec: appsv1.DeploymentSpec{Replicas: new(int32(3)), Selector: selecting("web")},
			Status: appsv1.DeploymentStatus{AvailableReplicas: 3},
		},
		&appsv1.ReplicaSet{ObjectMeta: controlledBy("web-a", "web", "apps/v1", "Deployment", "web")},
		&appsv1.ReplicaSet{ObjectMeta: controlledBy("web-b", "web", "apps/v1", "Deployment", "web")},
		servingPod(controlledBy("web-a-1", "web", "apps/v1", "ReplicaSet", "web-a"), nodeName),
		servingPod(controlledBy("web-b-1", "web", "apps/v1", "ReplicaSet", "web-b"), nodeName),
		servingPod(controlledBy("web-b-2", "web", "apps/v1", "ReplicaSet", "web-b"), "other", func(p *corev1.Pod) {
			p.DeletionTimestamp = new(metav1.Now())
		}),
		// One of its pods is within minReadySeconds.
		&appsv1.StatefulSet{
			ObjectMeta: controlledBy("db", "db", "", "", ""), Spec: appsv1.StatefulSetSpec{Replicas: new(int32(2)), Selector: selecting("db")},
			Status: appsv1.StatefulSetStatus{AvailableReplicas: 1},
		},
		servingPod(controlledBy("db-0", "db", "apps/v1", "StatefulSet", "db"), nodeName),
		servingPod(controlledBy("db-1", "db", "apps/v1", "StatefulSet", "db"), "other"),
		servingPod(controlledBy("queue-0", "queue", "apps.example.test/v1", "StatefulSet", "queue"), nodeName),
		servingPod(controlledBy("queue-1", "queue", "apps.example.test/v1", "StatefulSet", "queue"), "other"),
		servingPod(controlledBy("deleted-0", "deleted", "apps/v1", "StatefulSet", "deleted"), nodeName),
		servingPod(controlledBy("bare", "db", "", "", ""), nodeName),
		servingPod(controlledBy("agent", "agent", "apps/v1", "DaemonSet", "agent"), nodeName),
		servingPod(controlledBy("static", "static", "v1", "Node", nodeName), nodeName),
		servingPod(controlledBy("job", "job", "batch/v1", "Job", "job"), nodeName, func(p *corev1.Pod) {
			p.Spec.RestartPolicy = corev1.RestartPolicyOnFailure
		}),
	)
	workloads, err := c.WorkloadsOn(t.Context(), nodeName)
	must.Succeed(t, err)
	var got []string
	for _, w := range workloads {
		got = append(got, fmt.Sprintf("%s: %d of %d, %d pods, custom %t", w.Ref, w.Available, w.Replicas, len(w.Pods), w.CustomKind))
	}
	slices.Sort(got)
	want := []string{
		"the Deployment shop/web: 2 of 3, 3 pods, custom false",
		"the StatefulSet shop/db: 1 of 2, 2 pods, custom false",
		"the StatefulSet shop/deleted: 0 of 0, 0 pods, custom false",
		"the StatefulSet shop/queue: 2 of 2, 2 pods, custom true",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAnUnschedulablePodThatNoNodeMatches(t *testing.T) {
	pending := func(name string, edit func(*corev1.PodSpec)) *corev1.Pod {
		return servingPod(controlledBy(name, "db", "example.test/v1", "Database", "db"), "", func(p *corev1.Pod) {
			p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable}}
			edit(&p.Spec)
		})
	}
	only := func(node string) *corev1.NodeSelector {
		rule := corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}
		return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{rule}}}}
	}
	c, _ := newClient(
		&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "full", Labels: map[string]string{"disk": "hdd"}}},
		&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "leaving", Labels: map[string]string{"disk": "ssd"}}, Spec: corev1.NodeSpec{Unschedulable: true}},
		&corev1.PersistentVolumeClaim{ObjectMeta: controlledBy("data", "db", "", "", ""), Spec: corev1.PersistentVolumeClaimSpec{VolumeName: "local"}},
		&corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: "local"},
			Spec:       corev1.PersistentVolumeSpec{NodeAffinity: &corev1.VolumeNodeAffinity{Required: only("gone")}},
		},
		pending("anywhere", func(*corev1.PodSpec) {}),
		pending("hdd", func(s *corev1.PodSpec) { s.NodeSelector = map[string]string{"disk": "hdd"} }),
		pending("ssd", func(s *corev1.PodSpec) { s.NodeSelector = map[string]string{"disk": "ssd"} }),
		pending("named", func(s *corev1.PodSpec) {
			s.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: only("full")}}
		}),
		pending("volume", func(s *corev1.PodSpec) {
			claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}
			s.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}}}
		}),
	)
	db, err := c.Workload(t.Context(), workload.Ref{Kind: "Database", CustomKind: true, Namespace: namespace, Name: "db", UID: "db"})
	must.Succeed(t, err)
	if len(db.Pods) != 5 {
		t.Fatalf("got %+v", db)
	}
	for _, pod := range db.Pods {
		if !pod.Unschedulable || pod.NoNodeMatches != (pod.Name == "ssd" || pod.Name == "volume") {
			t.Errorf("got %+v", pod)
		}
	}
}

func TestEvictPodTellsARefusal(t *testing.T) {
	api := newEvictingAPI(t, servingPod(controlledBy("free", "db", "", "", ""), nodeName))
	api.held = []string{"held"}
	for _, name := range []string{"free", "held"} {
		refused, err := (&Client{api: api}).EvictPod(t.Context(), namespace, name)
		if err != nil || refused != (name == "held") {
			t.Errorf("%s: got %t, %v", name, refused, err)
		}
	}
}

func TestTheFirstDrainRecordIsWrittenOnce(t *testing.T) {
	c, _ := newClient()
	text, version, err := c.DrainRecord(t.Context())
	if text != "" || version != "" || err != nil {
		t.Fatalf("got %q, %q, %v", text, version, err)
	}
	must.Succeed(t, c.SaveDrainRecord(t.Context(), "ours", ""))
	must.Fail(t, c.SaveDrainRecord(t.Context(), "theirs", ""), "already exists")
	if text, _, _ := c.DrainRecord(t.Context()); text != "ours" {
		t.Errorf("got %q", text)
	}
}

func TestANodesAnnotationsAreRead(t *testing.T) {
	node := newNode(corev1.ConditionTrue)
	node.Annotations = map[string]string{machine.HoldAnnotation: "", machine.RemoveFirstAnnotation: ""}
	c, _ := newClient(node)
	if got, _, err := c.Node(t.Context(), nodeName); err != nil || !got.Held || !got.MarkedForRemoval {
		t.Errorf("got %+v, %v", got, err)
	}
}
