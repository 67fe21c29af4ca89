package kube

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/endpoint"
	"github.com/slipway/slipway/internal/endpoint/base"
)

// A notice tells a balancer with no API, through its health check, that a control plane is about to leave.
// It lets anyone ask for one path at which nothing is served, so the answer turns from 403 to 404. That
// reveals nothing, and needs no program on the node.

func noticeName(node string) string { return "slipway:withdrawn:" + node }

func (c *Client) giveNotice(ctx context.Context, name string) error {
	if !endpoint.Of(c.endpoint).ReadsNotices() {
		return nil
	}
	return retry(ctx, "telling the endpoint that "+name+" leaves", func(ctx context.Context) error {
		node, err := c.api.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return ignoreNotFound(err)
		}
		rule := rbacv1.PolicyRule{Verbs: []string{"get"}}
		for _, address := range node.Status.Addresses {
			if address.Type == corev1.NodeInternalIP {
				rule.NonResourceURLs = append(rule.NonResourceURLs, base.WithdrawnPath+address.Address)
			}
		}
		if len(rule.NonResourceURLs) == 0 {
			return nil
		}
		// With an owner, a notice also goes when somebody else deletes the Node.
		meta := metav1.ObjectMeta{Name: noticeName(name), OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: name, UID: node.UID}}}
		_, err = c.api.RbacV1().ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{rule}}, metav1.CreateOptions{})
		if ignoreExists(err) != nil {
			return err
		}
		_, err = c.api.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: meta,
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: meta.Name},
			Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: "system:unauthenticated"}},
		}, metav1.CreateOptions{})
		return ignoreExists(err)
	})
}

func (c *Client) retractNotice(ctx context.Context, name string) error {
	if !endpoint.Of(c.endpoint).ReadsNotices() {
		return nil
	}
	return retry(ctx, "removing the notice that "+name+" leaves", func(ctx context.Context) error {
		return errors.Join(
			ignoreNotFound(c.api.RbacV1().ClusterRoleBindings().Delete(ctx, noticeName(name), metav1.DeleteOptions{})),
			ignoreNotFound(c.api.RbacV1().ClusterRoles().Delete(ctx, noticeName(name), metav1.DeleteOptions{})))
	})
}

func ignoreExists(err error) error {
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
