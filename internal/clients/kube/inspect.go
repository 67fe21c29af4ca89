package kube

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/plan/machine"
)

// LabelsAndTaints reads every Node's, by name. It makes one attempt, so that a dead cluster holds up no plan.
func (c *Client) LabelsAndTaints(ctx context.Context) (map[string]machine.LabelsAndTaints, error) {
	list, err := c.api.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	labelsAndTaints := make(map[string]machine.LabelsAndTaints, len(list.Items))
	for _, node := range list.Items {
		decoration := machine.LabelsAndTaints{ProviderID: node.Spec.ProviderID, Labels: node.Labels}
		for _, taint := range node.Spec.Taints {
			decoration.Taints = append(decoration.Taints, taint.ToString())
		}
		labelsAndTaints[node.Name] = decoration
	}
	return labelsAndTaints, nil
}

// Inspection is a node with all that a status shows of it.
type Inspection struct {
	machine.Node
	// Draining says that the cordon is Slipway's.
	Cordoned, Draining bool
	// Stopped says that the cordon is that of `slipway stop`.
	Stopped bool
	// NotReadyComponents names the control plane's components on it that are not ready.
	NotReadyComponents []string
}

// Inspect returns every node by name. It makes one attempt.
func (c *Client) Inspect(ctx context.Context) (map[string]Inspection, error) {
	list, err := c.api.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	nodes := make(map[string]Inspection, len(list.Items))
	for _, node := range list.Items {
		cordoned := node.Spec.Unschedulable
		nodes[node.Name] = Inspection{
			Node:     c.toMachineNode(&node),
			Cordoned: cordoned,
			Draining: cordoned && metav1.HasAnnotation(node.ObjectMeta, cordonedAnnotation),
			Stopped:  cordoned && c.isCordonedForStop(&node),
		}
	}

	pods, err := c.api.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: "tier=control-plane"})
	if err != nil {
		return nil, err
	}
	for _, pod := range pods.Items {
		// The pod's own condition can stay false after its node has been NotReady for a moment.
		notReady := slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return !s.Ready })
		node, exists := nodes[pod.Spec.NodeName]
		if exists && notReady && metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey) {
			node.NotReadyComponents = append(node.NotReadyComponents, pod.Labels["component"])
			nodes[node.Name] = node
		}
	}
	return nodes, nil
}
