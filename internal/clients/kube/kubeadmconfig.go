package kube

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/clients/wait"
)

// ExposesFlags tells whether kubeadm's ConfigMap, which every node may read, has flags that belong in the control plane's
// patches. It makes one attempt.
func (c *Client) ExposesFlags(ctx context.Context) (bool, error) {
	cleaned, err := c.withoutPrivateFlags(ctx)
	return cleaned != nil, err
}

// HideFlags takes those flags out. No running control plane reads the ConfigMap, and a new one gets them as patches.
func (c *Client) HideFlags(ctx context.Context) error {
	return retry(ctx, "taking the control plane's flags out of kubeadm's configuration", func(ctx context.Context) error {
		cleaned, err := c.withoutPrivateFlags(ctx)
		if cleaned != nil {
			_, err = c.api.CoreV1().ConfigMaps(metav1.NamespaceSystem).Update(ctx, cleaned, metav1.UpdateOptions{})
		}
		return err
	})
}

// withoutPrivateFlags returns nil for a ConfigMap that needs no change.
func (c *Client) withoutPrivateFlags(ctx context.Context) (*corev1.ConfigMap, error) {
	const key = "ClusterConfiguration"
	stored, err := c.api.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, "kubeadm-config", metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	cleaned, err := kubeadm.RemovePrivateFlags([]byte(stored.Data[key]))
	if err != nil {
		// The parser's error could quote a flag.
		return nil, wait.Final(errors.New("the ConfigMap kube-system/kubeadm-config is not YAML; correct it, or replace a control plane"))
	}
	if cleaned == nil {
		return nil, nil
	}
	stored.Data[key] = string(cleaned)
	return stored, nil
}
