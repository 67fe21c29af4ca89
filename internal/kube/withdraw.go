package kube

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/vip"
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
	return c.editNode(ctx, name, func(node *corev1.Node) {
		if metav1.HasAnnotation(node.ObjectMeta, cordonedAnnotation) {
			node.Spec.Unschedulable = false
		}
		delete(node.Annotations, cordonedAnnotation)
		delete(node.Annotations, vip.LeavingAnnotation)
	})
}

// Withdraw moves the virtual address off a control plane while its API server still answers, so that
// clients see no gap. kube-vip gives it to the heir, and keepalived to whom it likes.
func (c *Client) Withdraw(ctx context.Context, name, heir string) error {
	if !c.endpoint.IsVirtual() {
		return nil
	}
	err := c.editNode(ctx, name, func(node *corev1.Node) {
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, vip.LeavingAnnotation, "true")
	})
	if err != nil {
		return err
	}
	return retry(ctx, "moving the endpoint off "+name, func(ctx context.Context) error {
		if c.endpoint.Type == spec.EndpointKubeVIP {
			if err := c.passLease(ctx, name, heir); err != nil {
				return err
			}
		}
		names, err := c.Answering(ctx)
		if err == nil && slices.Contains(names, name) {
			return fmt.Errorf("%s still holds %s", name, c.endpoint.Host)
		}
		return err
	})
}

// passLease makes the holder fail its next renewal, and the heir find itself elected.
func (c *Client) passLease(ctx context.Context, from, to string) error {
	leases := c.api.CoordinationV1().Leases(metav1.NamespaceSystem)
	lease, err := leases.Get(ctx, vip.KubeVIPLease, metav1.GetOptions{})
	if err != nil || lease.Spec.HolderIdentity == nil || *lease.Spec.HolderIdentity != from {
		return err
	}
	lease.Spec.HolderIdentity, lease.Spec.RenewTime = &to, new(metav1.NowMicro())
	_, err = leases.Update(ctx, lease, metav1.UpdateOptions{})
	return err
}
