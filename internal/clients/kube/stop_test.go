package kube

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway/slipway/internal/testutil/must"
)

func TestAStartUndoesOnlyItsOwnStopsCordon(t *testing.T) {
	for name, c := range map[string]struct {
		cordonedBefore bool
		starter        string
		staysCordoned  bool
	}{
		"its own":         {false, "ours", false},
		"one by hand":     {true, "ours", true},
		"another stack's": {false, "theirs", true},
	} {
		node := newNode(corev1.ConditionTrue)
		node.Spec.Unschedulable = c.cordonedBefore
		client, _ := newClient(node)
		client.owner = "ours"
		must.Succeed(t, client.CordonForStop(t.Context(), []string{nodeName, "gone"}))
		if !storedNode(t, client).Spec.Unschedulable {
			t.Errorf("%s: the stop has not cordoned it", name)
		}
		client.owner = c.starter
		must.Succeed(t, client.UncordonStopped(t.Context()))
		if node := storedNode(t, client); node.Spec.Unschedulable != c.staysCordoned || !c.staysCordoned && len(node.Annotations) > 0 {
			t.Errorf("%s: got %v and %v", name, node.Spec, node.Annotations)
		}
	}
}

func TestANodeThatIsMarkedForRemovalIsReadAsSuch(t *testing.T) {
	client, _ := newClient(newNode(corev1.ConditionTrue))
	must.Succeed(t, client.MarkForRemoval(t.Context(), []string{nodeName}))
	if node, _, err := client.Node(t.Context(), nodeName); err != nil || !node.MarkedForRemoval {
		t.Errorf("got %+v and %v", node, err)
	}
}
