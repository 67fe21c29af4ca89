package kube

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// stoppedAnnotation tells the cordon of `slipway stop` from any other. Its value is the cluster's ID, since several
	// stacks can share a control plane.
	stoppedAnnotation = "slipway/stopped"

	concurrentEdits = 8
)

// CordonForStop cordons nodes, and leaves those alone that somebody else has cordoned.
func (c *Client) CordonForStop(ctx context.Context, names []string) error {
	return c.editNodes(ctx, names, func(node *corev1.Node) {
		if !node.Spec.Unschedulable {
			node.Spec.Unschedulable = true
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, stoppedAnnotation, c.owner)
		}
	})
}

// UncordonStopped undoes CordonForStop.
func (c *Client) UncordonStopped(ctx context.Context) error {
	var names []string
	err := retry(ctx, "listing nodes", func(ctx context.Context) error {
		list, err := c.api.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for i := range list.Items {
			if c.isCordonedForStop(&list.Items[i]) {
				names = append(names, list.Items[i].Name)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.editNodes(ctx, names, func(node *corev1.Node) {
		if c.isCordonedForStop(node) {
			node.Spec.Unschedulable = false
			delete(node.Annotations, stoppedAnnotation)
		}
	})
}

func (c *Client) isCordonedForStop(node *corev1.Node) bool {
	owner, found := node.Annotations[stoppedAnnotation]
	return found && owner == c.owner
}

func (c *Client) editNodes(ctx context.Context, names []string, edit func(*corev1.Node)) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentEdits)
	for _, name := range names {
		group.Go(func() error { return c.editNode(ctx, name, edit) })
	}
	return group.Wait()
}

// Heartbeats returns when each kubelet last renewed its Lease, by its own clock. It makes one attempt.
func (c *Client) Heartbeats(ctx context.Context) (map[string]time.Time, error) {
	leases, err := c.api.CoordinationV1().Leases(corev1.NamespaceNodeLease).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	renewed := make(map[string]time.Time, len(leases.Items))
	for _, lease := range leases.Items {
		if lease.Spec.RenewTime != nil {
			renewed[lease.Name] = lease.Spec.RenewTime.Time
		}
	}
	return renewed, nil
}
