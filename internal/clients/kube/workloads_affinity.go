package kube

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// maxAffinityChecks bounds the requests for one workload, whose pods mostly have the same needs.
const maxAffinityChecks = 16

// matchingNoNode finds, by name, the pods that no Node could take even if it had room. Cordoned nodes do not count.
func (c *Client) matchingNoNode(ctx context.Context, pods []*corev1.Pod) (map[string]bool, error) {
	var nodes []metav1.ObjectMeta
	unmatched := map[string]bool{}
	for _, pod := range pods[:min(len(pods), maxAffinityChecks)] {
		affinities, err := c.nodeAffinities(ctx, pod)
		if err != nil {
			return nil, err
		}
		if len(affinities) == 0 && len(pod.Spec.NodeSelector) == 0 {
			continue
		}
		if nodes == nil {
			err := each(ctx, c.api.CoreV1().Nodes().List, metav1.ListOptions{}, func(node *corev1.Node) {
				if !node.Spec.Unschedulable {
					nodes = append(nodes, metav1.ObjectMeta{Name: node.Name, Labels: node.Labels})
				}
			})
			if err != nil {
				return nil, err
			}
		}
		selector := labels.SelectorFromSet(pod.Spec.NodeSelector)
		unmatched[pod.Name] = !slices.ContainsFunc(nodes, func(node metav1.ObjectMeta) bool {
			return selector.Matches(labels.Set(node.Labels)) && satisfiesAll(node, affinities)
		})
	}
	return unmatched, nil
}

// nodeAffinities returns those that a pod and its volumes require.
func (c *Client) nodeAffinities(ctx context.Context, pod *corev1.Pod) (affinities []*corev1.NodeSelector, err error) {
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		affinities = append(affinities, affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		affinity, err := c.claimAffinity(ctx, pod.Namespace, volume.PersistentVolumeClaim.ClaimName)
		if err != nil {
			return nil, err
		}
		affinities = append(affinities, affinity)
	}
	return slices.DeleteFunc(affinities, func(affinity *corev1.NodeSelector) bool { return affinity == nil }), nil
}

func (c *Client) claimAffinity(ctx context.Context, namespace, name string) (*corev1.NodeSelector, error) {
	claim, err := c.api.CoreV1().PersistentVolumeClaims(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil || claim.Spec.VolumeName == "" {
		return nil, ignoreNotFound(err)
	}
	volume, err := c.api.CoreV1().PersistentVolumes().Get(ctx, claim.Spec.VolumeName, metav1.GetOptions{})
	if err != nil || volume.Spec.NodeAffinity == nil {
		return nil, ignoreNotFound(err)
	}
	return volume.Spec.NodeAffinity.Required, nil
}

func satisfiesAll(node metav1.ObjectMeta, affinities []*corev1.NodeSelector) bool {
	byLabels := nodeFacts{labels: node.Labels}
	byFields := nodeFacts{labels: map[string]string{metav1.ObjectNameField: node.Name}}
	fits := func(term corev1.NodeSelectorTerm) bool {
		return byLabels.fits(term) && byFields.fits(corev1.NodeSelectorTerm{MatchExpressions: term.MatchFields})
	}
	return !slices.ContainsFunc(affinities, func(affinity *corev1.NodeSelector) bool {
		return !slices.ContainsFunc(affinity.NodeSelectorTerms, fits)
	})
}
