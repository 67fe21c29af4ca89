package kube

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// VolumesSelecting names the claimed PersistentVolumes whose node affinity asks for a label's value.
func (c *Client) VolumesSelecting(ctx context.Context, label, value string) (names []string, err error) {
	asks := func(term corev1.NodeSelectorTerm) bool {
		return slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
			return r.Key == label && r.Operator == corev1.NodeSelectorOpIn && slices.Contains(r.Values, value)
		})
	}
	err = retry(ctx, "looking for the volumes of "+value, func(ctx context.Context) error {
		names = nil
		return each(ctx, c.api.CoreV1().PersistentVolumes().List, metav1.ListOptions{}, func(volume *corev1.PersistentVolume) {
			if volume.Spec.ClaimRef != nil && slices.ContainsFunc(termsOf(volume), asks) {
				names = append(names, volume.Name)
			}
		})
	})
	slices.Sort(names)
	return names, err
}
