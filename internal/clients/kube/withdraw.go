package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/endpoint"
	"github.com/slipway/slipway/internal/endpoint/base"
)

// cordonedAnnotation tells Slipway's cordon from one that somebody else wants kept.
const cordonedAnnotation = "slipway/cordoned"

// Cordon keeps new pods off a node.
func (c *Client) Cordon(ctx context.Context, name string) error {
	return c.editNode(ctx, name, func(node *corev1.Node) {
		if !node.Spec.Unschedulable {
			node.Spec.Unschedulable = true
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, cordonedAnnotation, "true")
		}
	})
}

// Readmit undoes Cordon and Withdraw.
func (c *Client) Readmit(ctx context.Context, name string) error {
	if err := c.retractNotice(ctx, name); err != nil {
		return err
	}
	return c.editNode(ctx, name, func(node *corev1.Node) {
		endpoint.Of(c.endpoint).Readmit(node)
		if metav1.HasAnnotation(node.ObjectMeta, cordonedAnnotation) {
			node.Spec.Unschedulable = false
		}
		delete(node.Annotations, cordonedAnnotation)
		delete(node.Annotations, base.LeavingAnnotation)
	})
}

// AwaitOther returns once the endpoint can do without a control plane.
func (c *Client) AwaitOther(ctx context.Context, name string) error {
	return endpoint.Of(c.endpoint).AwaitOther(ctx, endpointSteps{c}, name)
}

// Withdraw turns the endpoint away from a control plane while its API server still answers, so that clients
// see no gap. A balancer with an API has been told before.
func (c *Client) Withdraw(ctx context.Context, name, successor string) error {
	// Our own open connections may lead to it too.
	defer c.hangUp()
	if err := c.giveNotice(ctx, name); err != nil {
		return err
	}
	return endpoint.Of(c.endpoint).Withdraw(ctx, endpointSteps{c}, name, successor)
}
