package kube

import (
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/slipway/slipway/internal/testutil/must"
)

// The states of a node's pod in a rollout from the first generation to the second. N is a new one that is ready.
const (
	oldPod      = 'o'
	crashingPod = 'C'
	deadNode    = 'D'
)

// rollingSet has the nodes a, b, c and so on, with a pod each in the given state.
func rollingSet(namespace, states string) []runtime.Object {
	labels := map[string]string{"app": "net"}
	set := &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "net", UID: "net", Annotations: map[string]string{templateGeneration: "2"}},
		Spec:       appsv1.DaemonSetSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}},
		Status:     appsv1.DaemonSetStatus{DesiredNumberScheduled: int32(len(states))},
	}
	if namespace == "net" {
		set.Annotations["meta.helm.sh/release-name"] = "cni"
		set.Annotations["meta.helm.sh/release-namespace"] = namespace
	}
	objects := []runtime.Object{set}
	for i, state := range states {
		node, pod := newNode(corev1.ConditionTrue), newPod("net-"+string(rune('a'+i)), "DaemonSet")
		node.Name = string(rune('a' + i))
		pod.Namespace, pod.Spec.NodeName, pod.OwnerReferences[0].UID = namespace, node.Name, set.UID
		pod.UID = types.UID(pod.Name + states)
		pod.Labels = map[string]string{"app": "net", podGeneration: "2"}
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		switch state {
		case oldPod:
			pod.Labels[podGeneration] = "1"
		case crashingPod:
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{
				{Name: "agent", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}},
			}
		case deadNode:
			node.Status.Conditions[0].Status, pod.Status.Conditions = corev1.ConditionUnknown, nil
		}
		objects = append(objects, node, pod)
	}
	return objects
}

// play moves the cluster on to the next states, each a while after the last.
func play(t *testing.T, api *fake.Clientset, namespace string, pause time.Duration, states []string) {
	for _, state := range states {
		time.Sleep(pause)
		for _, object := range rollingSet(namespace, state) {
			switch object := object.(type) {
			case *corev1.Pod:
				must.Succeed(t, api.Tracker().Update(podResource, object, namespace))
			case *corev1.Node:
				must.Succeed(t, api.Tracker().Update(corev1.SchemeGroupVersion.WithResource("nodes"), object, ""))
			}
		}
	}
}

func TestAwaitRollout(t *testing.T) {
	const patience, pause = time.Minute, 40*time.Second + time.Millisecond
	for name, test := range map[string]struct {
		states   []string
		excused  []string
		operated string
		after    time.Duration
		held     string
		failure  string
	}{
		"it is done":                      {states: []string{"NNN"}, after: stableFor},
		"each pod has the whole patience": {states: []string{"ooo", "Noo", "NNo", "NNN"}, after: 3*pause + stableFor},
		"a pod that crashes is named": {
			states:  []string{"Coo"},
			after:   patience,
			failure: "net/net-a on a has its container agent in CrashLoopBackOff",
		},
		"a pod that is never replaced is named": {
			states:  []string{"NoN"},
			after:   patience,
			failure: "net/net-b on b has not been replaced",
		},
		"a dead node is not waited for":         {states: []string{"NDN"}, after: stableFor},
		"a dead node that holds it up is named": {states: []string{"oDo"}, after: stableFor, held: "b"},
		"a dead node excuses no other":          {states: []string{"CDo"}, after: patience, failure: "net-a"},
		"a node that dies of it is not excused": {states: []string{"ooo", "Doo"}, after: patience, failure: "net/net-a on a is not ready"},
		"a node that is to be replaced is":      {states: []string{"NCN"}, excused: []string{"b"}, after: stableFor},
		"an operator gets time to start its work": {
			states:   []string{"NNN", "Noo", "NNN"},
			operated: "operated",
			after:    2*pause + operatorStableFor,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				namespace := "net"
				if test.operated != "" {
					namespace = test.operated
				}
				c, api := newClient(rollingSet(namespace, test.states[0])...)
				go play(t, api, namespace, pause, test.states[1:])
				start := time.Now()
				held, err := c.AwaitRollout(t.Context(), Rollout{
					Namespace: "net", Release: "cni", OperatorNamespace: test.operated,
					SkippedNodes: test.excused, Patience: patience, Report: func(string) {},
				})
				if test.failure != "" {
					must.Fail(t, err, test.failure)
				} else {
					must.Succeed(t, err)
					if held != test.held {
						t.Errorf("held by %q, want %q", held, test.held)
					}
				}
				if took := time.Since(start); took < test.after || took > test.after+stableFor+time.Second {
					t.Errorf("took %s, want %s", took, test.after)
				}
			})
		})
	}
}

func TestAnotherReleasesPodsAreNotAwaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := newClient(rollingSet("net", "CCC")...)
		_, err := c.AwaitRollout(t.Context(), Rollout{Namespace: "net", Release: "other", Patience: time.Minute, Report: func(string) {}})
		must.Succeed(t, err)
	})
}

func TestTheReleasesOwnOperatorIsAwaited(t *testing.T) {
	for name, test := range map[string]struct {
		status appsv1.DeploymentStatus
		stuck  bool
	}{
		"one of its new pods has no node": {status: appsv1.DeploymentStatus{Replicas: 2, UpdatedReplicas: 2, AvailableReplicas: 1}},
		"only an old pod runs": {
			status: appsv1.DeploymentStatus{Replicas: 3, UpdatedReplicas: 2, AvailableReplicas: 1},
			stuck:  true,
		},
		"no pod runs": {status: appsv1.DeploymentStatus{Replicas: 2, UpdatedReplicas: 2}, stuck: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				objects := rollingSet("net", "N")
				operator := &appsv1.Deployment{ObjectMeta: objects[0].(*appsv1.DaemonSet).ObjectMeta, Status: test.status}
				operator.Spec.Template.Spec.HostNetwork = true
				c, _ := newClient(append(objects, operator)...)
				_, err := c.AwaitRollout(t.Context(), Rollout{
					Namespace: "net",
					Release:   "cni",
					Patience:  time.Minute,
					Report:    func(string) {},
				})
				if test.stuck {
					must.Fail(t, err, "the Deployment net/net is not running its new pods")
				} else {
					must.Succeed(t, err)
				}
			})
		})
	}
}
