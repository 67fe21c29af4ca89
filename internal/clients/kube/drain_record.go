package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	drainRecordName = "slipway-drains"
	drainRecordKey  = "drains.json"
)

// DrainRecord returns what the gates keep in the cluster, and its version. Both are empty at first. It makes one attempt.
func (c *Client) DrainRecord(ctx context.Context) (text, version string, err error) {
	stored, err := c.api.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, drainRecordName, metav1.GetOptions{})
	if err != nil {
		return "", "", ignoreNotFound(err)
	}
	return stored.Data[drainRecordKey], stored.ResourceVersion, nil
}

// SaveDrainRecord fails if the record has changed since that version was read. It makes one attempt.
func (c *Client) SaveDrainRecord(ctx context.Context, text, version string) (err error) {
	record := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: drainRecordName, ResourceVersion: version},
		Data:       map[string]string{drainRecordKey: text},
	}
	configMaps := c.api.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	if version == "" {
		_, err = configMaps.Create(ctx, record, metav1.CreateOptions{})
	} else {
		_, err = configMaps.Update(ctx, record, metav1.UpdateOptions{})
	}
	return err
}
