package kube

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// managedAnnotation lists the labels and taints that came from the spec, so that only those are ever removed.
const managedAnnotation = "slipway/managed"

type managed struct {
	Labels []string       `json:"labels"`
	Taints []corev1.Taint `json:"taints"`
}

// Nodes returns every node by name.
func (c *Client) Nodes(ctx context.Context) (map[string]machine.Node, error) { return c.nodes(ctx, "") }

// ControlPlanes returns the nodes that have that role.
func (c *Client) ControlPlanes(ctx context.Context) (map[string]machine.Node, error) {
	return c.nodes(ctx, kubeadm.ControlPlaneRole)
}

func (c *Client) nodes(ctx context.Context, selector string) (nodes map[string]machine.Node, err error) {
	err = retry(ctx, "listing nodes", func(ctx context.Context) error {
		list, err := c.api.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: selector})
		if err != nil {
			return err
		}
		nodes = map[string]machine.Node{}
		for i := range list.Items {
			nodes[list.Items[i].Name] = c.toMachineNode(&list.Items[i])
		}
		return nil
	})
	return nodes, err
}

// Node returns one node. It makes one attempt, for callers that poll.
func (c *Client) Node(ctx context.Context, name string) (machine.Node, bool, error) {
	node, err := c.api.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return machine.Node{}, false, ignoreNotFound(err)
	}
	return c.toMachineNode(node), true, nil
}

func (c *Client) toMachineNode(node *corev1.Node) machine.Node {
	summary := machine.Node{Name: node.Name, ProviderID: node.Spec.ProviderID, Since: node.CreationTimestamp.Time}
	_, summary.ControlPlane = node.Labels[kubeadm.ControlPlaneRole]
	summary.HoldReason, summary.Held = node.Annotations[machine.HoldAnnotation]
	summary.MarkedForRemoval = metav1.HasAnnotation(node.ObjectMeta, machine.RemoveFirstAnnotation)
	owner := node.Labels[kubeadm.OwnerLabel]
	summary.Foreign = owner != c.owner && (owner != "" || c.endpoint.Traits().Hosted)
	// A version that does not parse stays zero, and callers leave such a node out.
	summary.Version, _ = spec.ParseVersion(node.Status.NodeInfo.KubeletVersion)
	summary.NotReadyTaint = slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeNotReady })
	summary.Uninitialized = slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == spec.UninitializedTaint })
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			summary.Ready = condition.Status == corev1.ConditionTrue
			summary.Since, summary.Reason = condition.LastTransitionTime.Time, condition.Message
		}
	}
	return summary
}

// DeleteNode succeeds when there is no such node.
func (c *Client) DeleteNode(ctx context.Context, name string) error {
	// This goes first: once the Node is gone nothing leads back here, and its address may be used again.
	if err := c.retractNotice(ctx, name); err != nil {
		return err
	}
	return retry(ctx, "deleting the node "+name, func(ctx context.Context) error {
		return ignoreNotFound(c.api.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{}))
	})
}

// SyncLabelsAndTaints gives a node its pool's labels and taints, and takes off those that the pool has lost.
func (c *Client) SyncLabelsAndTaints(ctx context.Context, name string, labels map[string]string, taints []corev1.Taint) error {
	record, err := json.Marshal(managed{Labels: slices.Sorted(maps.Keys(labels)), Taints: taints})
	if err != nil {
		return err
	}
	return c.editNode(ctx, name, func(node *corev1.Node) {
		var old managed
		// A damaged record removes nothing.
		_ = json.Unmarshal([]byte(node.Annotations[managedAnnotation]), &old)
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, managedAnnotation, string(record))
		for _, key := range old.Labels {
			delete(node.Labels, key)
		}
		for key, value := range labels {
			metav1.SetMetaDataLabel(&node.ObjectMeta, key, value)
		}
		ours := slices.Concat(old.Taints, taints)
		// The kubelet has registered with these. One that is gone has done its work.
		wanted := slices.DeleteFunc(slices.Clone(taints), func(t corev1.Taint) bool {
			return machine.IsStartupTaint(t.Key) && !slices.ContainsFunc(node.Spec.Taints, func(have corev1.Taint) bool { return have.MatchTaint(&t) })
		})
		node.Spec.Taints = append(slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool {
			return slices.ContainsFunc(ours, func(o corev1.Taint) bool { return o.MatchTaint(&t) })
		}), wanted...)
	})
}

// editNode leaves a node that is gone alone.
func (c *Client) editNode(ctx context.Context, name string, edit func(*corev1.Node)) error {
	return retry(ctx, "updating the node "+name, func(ctx context.Context) error {
		node, err := c.api.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil
		} else if err != nil {
			return err
		}
		edited := node.DeepCopy()
		edit(edited)
		if !equality.Semantic.DeepEqual(node, edited) {
			_, err = c.api.CoreV1().Nodes().Update(ctx, edited, metav1.UpdateOptions{})
		}
		return err
	})
}
