package kube

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// VolumesSelecting names the claimed PersistentVolumes whose node affinity asks for a label's value.
func (c *Client) VolumesSelecting(ctx context.Context, label, value string) ([]string, error) {
	asks := func(term corev1.NodeSelectorTerm) bool {
		return slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
			return r.Key == label && r.Operator == corev1.NodeSelectorOpIn && slices.Contains(r.Values, value)
		})
	}
	return c.claimedVolumes(ctx, func(volume *corev1.PersistentVolume) bool { return slices.ContainsFunc(termsOf(volume), asks) })
}

// VSphereVolumes names the claimed PersistentVolumes of the vSphere CSI driver.
func (c *Client) VSphereVolumes(ctx context.Context) ([]string, error) {
	return c.claimedVolumes(ctx, func(volume *corev1.PersistentVolume) bool {
		return volume.Spec.CSI != nil && volume.Spec.CSI.Driver == vsphereDriver
	})
}

func (c *Client) claimedVolumes(ctx context.Context, want func(*corev1.PersistentVolume) bool) (names []string, err error) {
	err = retry(ctx, "listing the PersistentVolumes", func(ctx context.Context) error {
		names = nil
		return each(ctx, c.api.CoreV1().PersistentVolumes().List, metav1.ListOptions{}, func(volume *corev1.PersistentVolume) {
			if volume.Spec.ClaimRef != nil && want(volume) {
				names = append(names, volume.Name)
			}
		})
	})
	slices.Sort(names)
	return names, err
}
