package kube

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/slipway/slipway/internal/bootstrap/pki"
)

const (
	// grantKey is the label that says whose kubeconfig a binding is for, and the annotation that describes it.
	grantKey    = "slipway/kubeconfig"
	grantPrefix = "slipway:kubeconfig:"

	// KubeadmGroup is bound to every right by a binding of the same name. The first release put kubeconfigs in it.
	KubeadmGroup = "kubeadm:cluster-admins"
)

// kubeadmUsers are the users that kubeadm itself puts in its group: admin.conf's, with which a control plane
// joins, and in older releases the API server as the kubelets' client.
var kubeadmUsers = []string{"kubernetes-admin", "kube-apiserver-kubelet-client"}

func isKubeadmGroup(subject rbacv1.Subject) bool {
	return subject.Kind == rbacv1.GroupKind && subject.Name == KubeadmGroup
}

func userSubject(name string) rbacv1.Subject {
	return rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: name}
}

// Grant gives a kubeconfig its rights. It also clears away the bindings of those that have expired.
func (c *Client) Grant(ctx context.Context, grant pki.Grant) error {
	description, err := json.Marshal(grant)
	if err != nil {
		return err
	}
	holder := "person"
	if grant.User == pki.StackUser {
		holder = pki.StackUser
	}
	meta := metav1.ObjectMeta{
		Name:        grantPrefix + grant.ID,
		Labels:      map[string]string{grantKey: holder},
		Annotations: map[string]string{grantKey: string(description)},
	}
	binding := &rbacv1.ClusterRoleBinding{
		ObjectMeta: meta, Subjects: []rbacv1.Subject{userSubject(grant.Subject())},
		RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: grant.Role},
	}
	if grant.Group != "" {
		binding.RoleRef.Name = meta.Name
	}
	err = retry(ctx, "binding the kubeconfig", func(ctx context.Context) error {
		_, err := c.api.RbacV1().ClusterRoleBindings().Create(ctx, binding, metav1.CreateOptions{})
		err = ignoreExists(err)
		if err != nil || grant.Group == "" {
			return err
		}
		_, err = c.api.RbacV1().ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{""}, Verbs: []string{"impersonate"}, Resources: []string{"users"}, ResourceNames: []string{grant.User}},
			{APIGroups: []string{""}, Verbs: []string{"impersonate"}, Resources: []string{"groups"}, ResourceNames: []string{grant.Group}},
		}}, metav1.CreateOptions{})
		return ignoreExists(err)
	})
	if err != nil {
		return err
	}
	// A day allows for this machine's clock.
	stale := time.Now().Add(-24 * time.Hour)
	_, err = c.Revoke(ctx, func(other pki.Grant) bool { return !other.Expires.IsZero() && other.Expires.Before(stale) })
	return err
}

// Grants lists the kubeconfigs that have rights, sorted by user. While kubeadm's group is still bound, it is
// listed as one of the stack's, with the group's name for its ID. It makes one attempt.
func (c *Client) Grants(ctx context.Context) (grants []pki.Grant, err error) {
	bindings := c.api.RbacV1().ClusterRoleBindings()
	own, err := bindings.List(ctx, metav1.ListOptions{LabelSelector: grantKey})
	if err != nil {
		return nil, err
	}
	for _, binding := range own.Items {
		// One whose description is damaged must still be there to revoke.
		grant := pki.Grant{User: binding.Labels[grantKey]}
		_ = json.Unmarshal([]byte(binding.Annotations[grantKey]), &grant)
		if id, ok := strings.CutPrefix(binding.Name, grantPrefix); ok {
			grant.ID = id
			grants = append(grants, grant)
		}
	}
	kubeadms, err := bindings.Get(ctx, KubeadmGroup, metav1.GetOptions{})
	if err == nil && slices.ContainsFunc(kubeadms.Subjects, isKubeadmGroup) {
		grants = append(grants, pki.Grant{ID: KubeadmGroup, User: pki.StackUser, Role: kubeadms.RoleRef.Name})
	}
	slices.SortStableFunc(grants, func(a, b pki.Grant) int { return strings.Compare(a.User, b.User) })
	return grants, ignoreNotFound(err)
}

// Revoke takes their rights from the kubeconfigs that match, and returns those.
func (c *Client) Revoke(ctx context.Context, matches func(pki.Grant) bool) (revoked []pki.Grant, err error) {
	err = retry(ctx, "revoking kubeconfigs", func(ctx context.Context) error {
		grants, err := c.Grants(ctx)
		if err != nil {
			return err
		}
		for _, grant := range grants {
			if !matches(grant) {
				continue
			}
			if err := c.revoke(ctx, grant); err != nil {
				return err
			}
			revoked = append(revoked, grant)
		}
		return nil
	})
	return revoked, err
}

func (c *Client) revoke(ctx context.Context, grant pki.Grant) error {
	bindings := c.api.RbacV1().ClusterRoleBindings()
	if grant.ID != KubeadmGroup {
		if err := ignoreNotFound(c.api.RbacV1().ClusterRoles().Delete(ctx, grantPrefix+grant.ID, metav1.DeleteOptions{})); err != nil {
			return err
		}
		return ignoreNotFound(bindings.Delete(ctx, grantPrefix+grant.ID, metav1.DeleteOptions{}))
	}
	binding, err := bindings.Get(ctx, KubeadmGroup, metav1.GetOptions{})
	if err != nil {
		return err
	}
	binding.Subjects = slices.DeleteFunc(binding.Subjects, isKubeadmGroup)
	for _, name := range kubeadmUsers {
		if !slices.Contains(binding.Subjects, userSubject(name)) {
			binding.Subjects = append(binding.Subjects, userSubject(name))
		}
	}
	_, err = bindings.Update(ctx, binding, metav1.UpdateOptions{})
	return err
}

// HasClusterRole makes one attempt.
func (c *Client) HasClusterRole(ctx context.Context, name string) (bool, error) {
	_, err := c.api.RbacV1().ClusterRoles().Get(ctx, name, metav1.GetOptions{})
	return err == nil, ignoreNotFound(err)
}

// CertificateCovers tells whether the API server's certificate is valid for a host. It asks at the endpoint, and makes one attempt.
func (c *Client) CertificateCovers(ctx context.Context, host string) (bool, error) {
	config := rest.CopyConfig(c.config)
	config.ServerName = host
	other, err := connect(c.endpoint, c.owner, config)
	if err != nil {
		return false, err
	}
	defer other.hangUp()
	_, err = other.Version(ctx)
	if _, wrong := errors.AsType[x509.HostnameError](err); wrong {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("the API does not answer at %s: %w", c.endpoint.URL(), err)
	}
	return true, nil
}
