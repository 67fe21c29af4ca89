package kube

import (
	"context"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/endpoint"
)

// Configure stores the ClusterConfiguration from which a joining control plane takes its version and flags.
func (c *Client) Configure(ctx context.Context, configuration []byte) error {
	return retry(ctx, "updating kubeadm's configuration", func(ctx context.Context) error {
		configMaps := c.api.CoreV1().ConfigMaps(metav1.NamespaceSystem)
		stored, err := configMaps.Get(ctx, "kubeadm-config", metav1.GetOptions{})
		if err != nil {
			return err
		}
		stored.Data = map[string]string{"ClusterConfiguration": string(configuration)}
		if _, err := configMaps.Update(ctx, stored, metav1.UpdateOptions{}); err != nil {
			return err
		}
		// Newer releases of kubeadm count on this binding, and only init makes it.
		_, err = c.api.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: "kubeadm:apiserver-kubelet-client"},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "system:kubelet-api-admin"},
			Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: "kube-apiserver-kubelet-client"}},
		}, metav1.CreateOptions{})
		return ignoreExists(err)
	})
}

// CheckInitialized fails until kubeadm init has done its last step and the endpoint has settled. It makes one attempt.
func (c *Client) CheckInitialized(ctx context.Context, initNode string) error {
	if _, err := c.api.AppsV1().DaemonSets(metav1.NamespaceSystem).Get(ctx, kubeProxy, metav1.GetOptions{}); err != nil {
		return err
	}
	return c.CheckEndpoint(ctx, initNode)
}

// CheckEndpoint fails until a control plane can take its part in the endpoint. It makes one attempt.
func (c *Client) CheckEndpoint(ctx context.Context, node string) error {
	return endpoint.Of(c.endpoint).CheckReady(ctx, endpointSteps{c}, node)
}
