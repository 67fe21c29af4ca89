package kube

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestDecorateRemovesOnlyWhatItAdded(t *testing.T) {
	taint := func(key, value string) corev1.Taint {
		return corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffectNoSchedule}
	}
	node := newNode(corev1.ConditionTrue)
	node.Labels, node.Spec.Taints = map[string]string{"theirs": "1"}, []corev1.Taint{taint("theirs", "1")}
	c, api := newClient(node)

	must.Succeed(t, c.SyncLabelsAndTaints(t.Context(), nodeName, map[string]string{"lost": "1", "tier": "a"}, []corev1.Taint{taint("lost", "1"), taint("tier", "a")}))
	for range 2 {
		must.Succeed(t, c.SyncLabelsAndTaints(t.Context(), nodeName, map[string]string{"tier": "b"}, []corev1.Taint{taint("tier", "b")}))
	}

	node = storedNode(t, c)
	if want := map[string]string{"theirs": "1", "tier": "b"}; !maps.Equal(node.Labels, want) {
		t.Errorf("got the labels %v, want %v", node.Labels, want)
	}
	if want := []corev1.Taint{taint("theirs", "1"), taint("tier", "b")}; !slices.Equal(node.Spec.Taints, want) {
		t.Errorf("got the taints %v, want %v", node.Spec.Taints, want)
	}
	if updates := count(api, "update", "nodes"); updates != 2 {
		t.Errorf("two changes took %d updates", updates)
	}
}

func TestANodeIsSummarised(t *testing.T) {
	since := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	node := newNode(corev1.ConditionUnknown)
	node.Labels, node.Spec.ProviderID = map[string]string{kubeadm.ControlPlaneRole: ""}, "vsphere://uuid"
	node.Status.NodeInfo.KubeletVersion = "v1.34.3"
	node.Status.Conditions[0].LastTransitionTime, node.Status.Conditions[0].Message = metav1.NewTime(since), "silent"
	node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: corev1.NodeDiskPressure, Status: corev1.ConditionTrue})
	c, _ := newClient(node)

	nodes, err := c.Nodes(t.Context())
	must.Succeed(t, err)
	want := machine.Node{Name: nodeName, ProviderID: "vsphere://uuid", Version: spec.MustVersion("v1.34.3"), ControlPlane: true, Since: since, Reason: "silent"}
	if nodes[nodeName] != want {
		t.Errorf("got %+v, want %+v", nodes[nodeName], want)
	}
}

func TestANodeThatIsGoneNeedsNothing(t *testing.T) {
	c, _ := newClient()
	must.Succeed(t, c.Cordon(t.Context(), nodeName))
	must.Succeed(t, c.Drain(t.Context(), nodeName, spec.Drain{Timeout: spec.Duration(drainTimeout)}, func(blocker string) { t.Error(blocker) }))
	must.Succeed(t, c.DeleteNode(t.Context(), nodeName))
	if _, found, err := c.Node(t.Context(), nodeName); found || err != nil {
		t.Errorf("found: %t, %v", found, err)
	}
}

func TestARequestIsRepeatedUnlessItIsItselfAtFault(t *testing.T) {
	for name, c := range map[string]struct {
		err     error
		lasts   time.Duration
		took    time.Duration
		failure []string
	}{
		"a conflict":      {apierrors.NewConflict(corev1.Resource("nodes"), nodeName, errors.New("stale")), time.Second, time.Second, nil},
		"a short outage":  {errors.New("connection refused"), time.Minute, time.Minute, nil},
		"a long outage":   {errors.New("connection refused"), time.Hour, Patience, []string{nodeName, "connection refused"}},
		"a wrong request": {apierrors.NewBadRequest("malformed"), time.Hour, 0, []string{"malformed"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, api := newClient(newNode(corev1.ConditionTrue))
				start := time.Now()
				api.PrependReactor("update", "nodes", func(clienttesting.Action) (bool, runtime.Object, error) {
					return time.Since(start) < c.lasts, nil, c.err
				})
				err := client.Cordon(t.Context(), nodeName)
				if c.failure == nil {
					must.Succeed(t, err)
				} else {
					must.Fail(t, err, c.failure...)
				}
				if took, cordoned := time.Since(start), storedNode(t, client).Spec.Unschedulable; took != c.took || cordoned != (c.failure == nil) {
					t.Errorf("cordoned: %t after %s, want an end after %s", cordoned, took, c.took)
				}
			})
		})
	}
}
