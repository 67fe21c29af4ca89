package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ForgetRelease removes Helm's record of an installation that the stack state never heard of, which would
// refuse the next attempt. That attempt adopts the objects. A failed release is in state, and stays.
func (c *Client) ForgetRelease(ctx context.Context, namespace, name string) error {
	return retry(ctx, "clearing an interrupted Helm installation", func(ctx context.Context) error {
		return c.api.CoreV1().Secrets(namespace).DeleteCollection(ctx, metav1.DeleteOptions{},
			metav1.ListOptions{LabelSelector: "owner=helm,version=1,status in (pending-install,deployed),name=" + name})
	})
}
