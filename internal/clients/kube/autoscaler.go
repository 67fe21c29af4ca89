package kube

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	scalingRequestsKey = "requests"
	// scaleDownTaint is what cluster-autoscaler puts on a node before it drains it.
	scaleDownTaint = "ToBeDeletedByClusterAutoscaler"
)

// scalingRequestsName has the cluster's name in it, since several stacks may join nodes to one control plane.
func scalingRequestsName(cluster string) string { return "slipway-autoscaler-" + cluster }

// ScalingRequests reads what SetScalingRequests wrote, in one attempt. Both results are empty if there is no ConfigMap yet.
func (c *Client) ScalingRequests(ctx context.Context, cluster string) (text, resourceVersion string, err error) {
	stored, err := c.api.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, scalingRequestsName(cluster), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "", "", nil
	} else if err != nil {
		return "", "", fmt.Errorf("reading the autoscaler's requests: %w", err)
	}
	return stored.Data[scalingRequestsKey], stored.ResourceVersion, nil
}

// SetScalingRequests makes one attempt. It fails with Conflict or AlreadyExists if there was a write since that resourceVersion.
func (c *Client) SetScalingRequests(ctx context.Context, cluster, text, resourceVersion string) (err error) {
	configMaps := c.api.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	wanted := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: scalingRequestsName(cluster), ResourceVersion: resourceVersion},
		Data:       map[string]string{scalingRequestsKey: text},
	}
	if resourceVersion == "" {
		_, err = configMaps.Create(ctx, wanted, metav1.CreateOptions{})
	} else {
		_, err = configMaps.Update(ctx, wanted, metav1.UpdateOptions{})
	}
	if err != nil {
		return fmt.Errorf("recording the autoscaler's requests: %w", err)
	}
	return nil
}

// CancelScaleDown takes cluster-autoscaler's taint off a node, and with it the cordon, unless that is an update's.
func (c *Client) CancelScaleDown(ctx context.Context, name string) error {
	return c.editNode(ctx, name, func(node *corev1.Node) {
		i := slices.IndexFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == scaleDownTaint })
		if i < 0 {
			return
		}
		node.Spec.Taints = slices.Delete(node.Spec.Taints, i, i+1)
		if !metav1.HasAnnotation(node.ObjectMeta, cordonedAnnotation) {
			node.Spec.Unschedulable = false
		}
	})
}
