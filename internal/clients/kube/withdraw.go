package kube

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/vip"
)

const (
	// cordonedAnnotation tells Slipway's cordon from one that somebody else wants kept.
	cordonedAnnotation = "slipway/cordoned"
	// probes is three turns of a balancer over the largest control plane.
	probes = 24
	// lastRequests is how long the requests under way get to end.
	lastRequests = 2 * time.Second
)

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
		if c.endpoint.UsesLVS() && metav1.HasAnnotation(node.ObjectMeta, vip.LeavingAnnotation) {
			metav1.SetMetaDataLabel(&node.ObjectMeta, kubeadm.ControlPlaneRole, "")
		}
		if metav1.HasAnnotation(node.ObjectMeta, cordonedAnnotation) {
			node.Spec.Unschedulable = false
		}
		delete(node.Annotations, cordonedAnnotation)
		delete(node.Annotations, vip.LeavingAnnotation)
	})
}

// AwaitOther waits until a balancer that takes turns has sent a connection to another control plane than this one.
func (c *Client) AwaitOther(ctx context.Context, name string) error {
	if c.endpoint.Type != spec.EndpointHAProxy && c.endpoint.Type != spec.EndpointF5 {
		return nil
	}
	return retry(ctx, "waiting for the endpoint to use another control plane than "+name, func(ctx context.Context) (err error) {
		for range probes {
			if err = c.checkAvoids(ctx, name, 1); err == nil {
				break
			}
		}
		return err
	})
}

// Withdraw turns the endpoint away from a control plane while its API server still answers, so that clients
// see no gap. kube-vip gives its address to the heir, and keepalived to whom it likes. A balancer with an API
// has been told before.
func (c *Client) Withdraw(ctx context.Context, name, heir string) error {
	// Our own open connections may lead to it too.
	defer c.hangUp()
	switch {
	case c.endpoint.IsVirtual():
		return c.moveAddress(ctx, name, heir)
	case c.readsNotices():
		if err := c.giveNotice(ctx, name); err != nil {
			return err
		}
	}
	// The user's balancer may send one client to one server for ever, so asking it would show nothing.
	if c.endpoint.Type == spec.EndpointExternal || c.endpoint.Type == spec.EndpointCustom {
		return wait.Pause(ctx, c.endpoint.WithdrawDelay.Std())
	}
	return c.awaitAvoided(ctx, name)
}

func (c *Client) moveAddress(ctx context.Context, name, heir string) error {
	err := c.editNode(ctx, name, func(node *corev1.Node) {
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, vip.LeavingAnnotation, "true")
		// kube-vip balances over the nodes with this label.
		if c.endpoint.UsesLVS() {
			delete(node.Labels, kubeadm.ControlPlaneRole)
		}
	})
	if err != nil {
		return err
	}
	err = retry(ctx, "moving the endpoint off "+name, func(ctx context.Context) error {
		if c.endpoint.Type == spec.EndpointKubeVIP {
			if err := c.passLease(ctx, name, heir); err != nil {
				return err
			}
		}
		return c.checkAvoids(ctx, name, 1)
	})
	if err != nil || !c.endpoint.UsesLVS() {
		return err
	}
	return c.awaitAvoided(ctx, name)
}

// awaitAvoided returns once a balancer has stopped choosing a control plane, and its last requests have ended.
func (c *Client) awaitAvoided(ctx context.Context, name string) error {
	err := retry(ctx, "taking "+name+" out of the endpoint", func(ctx context.Context) error { return c.checkAvoids(ctx, name, probes) })
	if err != nil {
		return err
	}
	return wait.Pause(ctx, lastRequests)
}

// checkAvoids fails if one of so many new connections reaches a node.
func (c *Client) checkAvoids(ctx context.Context, name string, connections int) error {
	for range connections {
		names, err := c.Answering(ctx)
		if err != nil {
			return err
		}
		if slices.Contains(names, name) {
			return fmt.Errorf("%s still holds %s", name, c.endpoint.Host)
		}
	}
	return nil
}
