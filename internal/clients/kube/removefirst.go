package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/plan/machine"
)

// MarkForRemoval makes nodes the first to go when their pools shrink.
func (c *Client) MarkForRemoval(ctx context.Context, names []string) error {
	return c.editNodes(ctx, names, func(node *corev1.Node) {
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, machine.RemoveFirstAnnotation, "true")
	})
}
