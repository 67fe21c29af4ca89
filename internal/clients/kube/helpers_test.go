package kube

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/slipway/slipway/internal/testutil/must"
)

const nodeName = "prod-general-0-g1"

func newClient(objects ...runtime.Object) (*Client, *fake.Clientset) {
	api := fake.NewSimpleClientset(objects...)
	return &Client{api: api, hangUp: func() {}}, api
}

func newNode(ready corev1.ConditionStatus) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: nodeName},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}},
	}
}

func storedNode(t *testing.T, c *Client) *corev1.Node {
	t.Helper()
	node, err := c.api.CoreV1().Nodes().Get(t.Context(), nodeName, metav1.GetOptions{})
	must.Succeed(t, err)
	return node
}

func inSystem(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: name}
}

// count returns how often a verb has been used on a resource.
func count(api *fake.Clientset, verb, resource string) (n int) {
	for _, action := range api.Actions() {
		if action.Matches(verb, resource) {
			n++
		}
	}
	return n
}
