package kube

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stesting "k8s.io/client-go/testing"

	"github.com/slipway/slipway/internal/testutil/must"
)

func TestScalingRequestsAreWrittenAtTheVersionThatWasRead(t *testing.T) {
	c, api := newClient()
	want := func(cluster, want string) {
		t.Helper()
		text, _, err := c.ScalingRequests(t.Context(), cluster)
		must.Succeed(t, err)
		if text != want {
			t.Errorf("%s has %q, want %q", cluster, text, want)
		}
	}
	want("prod", "")
	must.Succeed(t, c.SetScalingRequests(t.Context(), "prod", "first", ""))
	if err := c.SetScalingRequests(t.Context(), "prod", "late", ""); !apierrors.IsAlreadyExists(err) {
		t.Errorf("a second creation gives %v", err)
	}
	must.Succeed(t, c.SetScalingRequests(t.Context(), "prod", "second", "7"))
	actions := api.Actions()
	if written := actions[len(actions)-1].(k8stesting.UpdateAction).GetObject().(*corev1.ConfigMap); written.ResourceVersion != "7" {
		t.Errorf("the update has the version %q", written.ResourceVersion)
	}
	want("prod", "second")
	want("other", "")
}

func TestCancelScaleDownLiftsOnlyTheAutoscalersCordon(t *testing.T) {
	for name, test := range map[string]struct{ tainted, byUpdate, staysCordoned bool }{
		"the autoscaler's": {tainted: true},
		"an update's":      {tainted: true, byUpdate: true, staysCordoned: true},
		"a user's":         {staysCordoned: true},
	} {
		node := newNode(corev1.ConditionTrue)
		node.Spec.Unschedulable, node.Spec.Taints = true, []corev1.Taint{{Key: "gpu"}}
		if test.tainted {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: "ToBeDeletedByClusterAutoscaler"})
		}
		if test.byUpdate {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, cordonedAnnotation, "true")
		}
		c, _ := newClient(node)
		must.Succeed(t, c.CancelScaleDown(t.Context(), nodeName))
		if got := storedNode(t, c).Spec; got.Unschedulable != test.staysCordoned || len(got.Taints) != 1 || got.Taints[0].Key != "gpu" {
			t.Errorf("with %s cordon the node is left with %v", name, got)
		}
	}
}
