package kube

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
)

const appliedKey = "digest"

// appliedConfigMap has the cluster's ID in its name, since several stacks may add pools to one control plane.
func (c *Client) appliedConfigMap() string { return "slipway-applied-" + c.owner }

// AppliedDigest returns the digest of the last update that finished, or "" if the cluster has none. It asks once.
// A change is only a hint to read the stack's state again: whoever may write to kube-system can put anything there.
func (c *Client) AppliedDigest(ctx context.Context) (string, error) {
	stored, err := c.api.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, c.appliedConfigMap(), metav1.GetOptions{})
	if err != nil {
		return "", ignoreNotFound(err)
	}
	return stored.Data[appliedKey], nil
}

// SetAppliedDigest is for the end of an update.
func (c *Client) SetAppliedDigest(ctx context.Context, digest string) error {
	wanted := applycorev1.ConfigMap(c.appliedConfigMap(), metav1.NamespaceSystem).WithData(map[string]string{appliedKey: digest})
	return retry(ctx, fmt.Sprintf("writing the ConfigMap kube-system/%s", c.appliedConfigMap()), func(ctx context.Context) error {
		_, err := c.api.CoreV1().ConfigMaps(metav1.NamespaceSystem).Apply(ctx, wanted, metav1.ApplyOptions{FieldManager: "slipway", Force: true})
		return err
	})
}

// DeleteAppliedDigest asks once.
func (c *Client) DeleteAppliedDigest(ctx context.Context) error {
	return ignoreNotFound(c.api.CoreV1().ConfigMaps(metav1.NamespaceSystem).Delete(ctx, c.appliedConfigMap(), metav1.DeleteOptions{}))
}
