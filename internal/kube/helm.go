package kube

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/helm"
)

// Release returns the last revision of a release that Helm has deployed, or nil. It makes one attempt.
func (c *Client) Release(ctx context.Context, namespace, name string) (last *helm.Installed, err error) {
	records, err := c.api.CoreV1().Secrets(namespace).List(ctx, metav1.ListOptions{LabelSelector: "owner=helm,status=deployed,name=" + name})
	if err != nil {
		return nil, err
	}
	for _, record := range records.Items {
		installed, err := helm.Decode(record.Data["release"])
		if err != nil {
			return nil, fmt.Errorf("reading the Secret %s/%s: %w", namespace, record.Name, err)
		}
		if last == nil || installed.Revision > last.Revision {
			last = &installed
		}
	}
	return last, nil
}

// ForgetRelease removes Helm's record of an installation that the stack state never heard of, which would
// refuse the next attempt. That attempt adopts the objects. A failed release is in state, and stays.
func (c *Client) ForgetRelease(ctx context.Context, namespace, name string) error {
	return retry(ctx, "clearing an interrupted Helm installation", func(ctx context.Context) error {
		return c.api.CoreV1().Secrets(namespace).DeleteCollection(ctx, metav1.DeleteOptions{},
			metav1.ListOptions{LabelSelector: "owner=helm,version=1,status in (pending-install,deployed),name=" + name})
	})
}
