package kube

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

const (
	halfWay = 15 * time.Second
	// drainTimeout falls between two passes, which would otherwise race it on synctest's clock.
	drainTimeout = 2*halfWay + 500*time.Millisecond
)

// newPod is on the node, and has no controller if kind is empty.
func newPod(name, kind string, volumes ...corev1.Volume) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"app": name}},
		Spec:       corev1.PodSpec{NodeName: nodeName, Volumes: volumes},
	}
	if kind != "" {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: name, Controller: new(true)}}
	}
	return pod
}

func daemon(name string, volumes ...corev1.Volume) []runtime.Object {
	return []runtime.Object{
		newPod(name, "DaemonSet", volumes...), &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}},
	}
}

func budget(app string) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "keep-" + app},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}},
	}
}

// attached returns a claim whose volume, of the same name, is attached to a node.
func attached(name, node string) []runtime.Object {
	return []runtime.Object{
		&corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
			Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: name},
		},
		&storagev1.VolumeAttachment{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       storagev1.VolumeAttachmentSpec{NodeName: node, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &name}},
		},
	}
}

// drainCase is one drain, from what the cluster holds to what must come of it.
type drainCase struct {
	dead, force bool
	objects     []runtime.Object
	held, stuck []string
	// meanwhile happens half way to the timeout.
	meanwhile func(*testing.T, *evictingAPI)

	// The drain must end no sooner than after, and soon then.
	after   time.Duration
	failure []string
	left    []string
	deleted int
}

func (c drainCase) run(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := newNode(corev1.ConditionTrue)
		if c.dead {
			node = newNode(corev1.ConditionUnknown)
		}
		api := newEvictingAPI(t, append(c.objects, node)...)
		api.held, api.stuck = c.held, c.stuck
		start, reported := time.Now(), ""
		err := (&Client{api: api}).Drain(t.Context(),
			nodeName, spec.Drain{Timeout: spec.Duration(drainTimeout), Force: c.force}, func(blocker string) {
				reported = blocker
				if c.meanwhile != nil && time.Since(start) == halfWay {
					c.meanwhile(t, api)
				}
			})

		if c.failure == nil {
			must.Succeed(t, err)
		} else {
			must.Fail(t, err, c.failure...)
			if err != nil &&
				(reported == "" || !strings.Contains(err.Error(), reported) || strings.Contains(err.Error(), "--force")) {
				t.Errorf("reported %q, and then failed with %v", reported, err)
			}
		}
		if took := time.Since(start); took < c.after || took > c.after+3*time.Second {
			t.Errorf("took %s, want %s", took, c.after)
		}
		var left []string
		for _, pod := range api.pods() {
			left = append(left, pod.Name)
		}
		slices.Sort(left)
		if !slices.Equal(left, c.left) {
			t.Errorf("left the pods %v, want %v", left, c.left)
		}
		if deleted := count(api.Clientset, "delete", "pods"); deleted != c.deleted {
			t.Errorf("deleted %d pods past their budgets, want %d", deleted, c.deleted)
		}
	})
}

func TestDrainPods(t *testing.T) {
	elsewhere, static := newPod("elsewhere", "ReplicaSet"), newPod("static", "")
	elsewhere.Spec.NodeName = "another"
	static.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "hash"}
	scratch := corev1.Volume{VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}
	web := []runtime.Object{newPod("web", "ReplicaSet")}
	budgeted := []runtime.Object{newPod("db", "StatefulSet"), budget("db"), budget("cache")}
	db, blocked := []string{"db"}, []string{nodeName, "the pod shop/db is held by the disruption budget shop/keep-db;", "drain.force"}

	for name, c := range map[string]drainCase{
		"only the node's own movable pods go": {
			objects: append(daemon("logs"), newPod("web", "ReplicaSet", scratch), elsewhere, static),
			left:    []string{"elsewhere", "logs", "static"},
		},
		"a budget is named with its pod": {objects: budgeted, held: db, after: drainTimeout, failure: blocked, left: db},
		"a budget that relents": {
			objects: budgeted, held: db, meanwhile: func(_ *testing.T, api *evictingAPI) { api.held = nil }, after: halfWay,
		},
		"force waits for the deadline first": {objects: budgeted, held: db, force: true, after: drainTimeout, deleted: 1},
		"a pod with no controller is kept": {
			objects: []runtime.Object{newPod("debug", "")}, after: drainTimeout, failure: []string{"shop/debug"}, left: []string{"debug"},
		},
		"a pod with no controller goes by force": {objects: []runtime.Object{newPod("debug", "")}, force: true},
		"a pod that does not stop": {
			objects: web, stuck: []string{"web"}, after: drainTimeout, failure: []string{"shop/web is still stopping"}, left: []string{"web"},
		},
		"a dead kubelet is not waited for": {
			dead: true, objects: append(attached("data", nodeName), web...), stuck: []string{"web"}, left: []string{"web"},
		},
		// Without a deadline, the only replica on a dead node would block its removal for ever.
		"a dead node's budget still counts": {dead: true, objects: budgeted, held: db, after: drainTimeout, failure: blocked, left: db},
		// The pod may yet be running, so it stays until the caller has powered the VM off.
		"force deletes nothing on a dead node": {dead: true, objects: budgeted, held: db, force: true, after: drainTimeout, left: db},
	} {
		t.Run(name, c.run)
	}
}

// Pods are gone before their volumes are, and vCenter deletes the disks of a VM with it.
func TestDrainVolumes(t *testing.T) {
	data := attached("data", nodeName)
	claim := corev1.Volume{
		VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}},
	}
	for name, c := range map[string]drainCase{
		"one that stays attached is named": {objects: data, after: drainTimeout, failure: []string{"the volume data is still attached"}},
		"one that detaches late": {objects: data, after: halfWay, meanwhile: func(t *testing.T, api *evictingAPI) {
			must.Succeed(t, api.StorageV1().VolumeAttachments().Delete(t.Context(), "data", metav1.DeleteOptions{}))
		}},
		"force gives up on one in the end": {objects: data, force: true, after: drainTimeout + forcedGrace},
		"another node's does not count":    {objects: attached("data", "another")},
		"a DaemonSet's does not count":     {objects: append(daemon("logs", claim), data...), left: []string{"logs"}},
	} {
		t.Run(name, c.run)
	}
}

func TestADrainDoesNotChaseAPodThatToleratesTheCordon(t *testing.T) {
	everything := corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}
	cordon := corev1.Toleration{Key: corev1.TaintNodeUnschedulable}
	claim := corev1.Volume{
		VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}},
	}
	pod := func(name string, toleration corev1.Toleration, volumes ...corev1.Volume) *corev1.Pod {
		pod := newPod(name, "ReplicaSet", volumes...)
		pod.UID, pod.Spec.Tolerations = types.UID(name), []corev1.Toleration{toleration}
		return pod
	}
	for name, late := range map[string]struct {
		pod  *corev1.Pod
		left []string
	}{
		"it tolerates everything":       {pod("late", everything), []string{"late"}},
		"it tolerates the cordon":       {pod("late", cordon), []string{"late"}},
		"it was bound as the node shut": {pod("late", corev1.Toleration{Key: "other", Operator: corev1.TolerationOpExists}), nil},
		"it has a volume to let go":     {pod("late", everything, claim), nil},
	} {
		// The first is evicted whatever it tolerates.
		t.Run(name, drainCase{
			objects: []runtime.Object{pod("first", everything)}, held: []string{"first"}, after: halfWay, left: late.left,
			meanwhile: func(t *testing.T, api *evictingAPI) {
				api.held = nil
				must.Succeed(t, api.Tracker().Add(late.pod))
			},
		}.run)
	}
}

func TestAnInterruptedDrainIsNotForced(t *testing.T) {
	api := newEvictingAPI(t, newNode(corev1.ConditionTrue), newPod("db", "StatefulSet"))
	api.held = []string{"db"}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := (&Client{api: api}).Drain(ctx, nodeName, spec.Drain{Timeout: spec.Duration(drainTimeout), Force: true}, func(string) { cancel() })
	if !errors.Is(err, context.Canceled) || len(api.pods()) != 1 {
		t.Errorf("got %v with %d pods left, want the interrupt and the pod", err, len(api.pods()))
	}
}

// The claim of such a volume is named after the pod, and the pod does not refer to it.
func TestDrainDoesNotWaitForADaemonSetsEphemeralVolume(t *testing.T) {
	buffer := corev1.Volume{Name: "buffer", VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{}}}
	drainCase{objects: append(daemon("logs", buffer), attached("logs-buffer", nodeName)...), left: []string{"logs"}}.run(t)
}
