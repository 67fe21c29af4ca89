package kube

import (
	"slices"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestEachKubeconfigHasABindingOfItsOwn(t *testing.T) {
	c, api := newClient()
	now := time.Now()
	old := pki.NewGrant("ann", now.Add(-48*time.Hour), time.Hour)
	first := pki.NewGrant("ann", now, time.Hour)
	second := pki.NewGrant("bo/b", now, time.Hour)
	second.Role, second.Group = "", "viewers"
	for _, grant := range []pki.Grant{old, first, second, second} {
		must.Succeed(t, c.Grant(t.Context(), grant))
	}
	grants, err := c.Grants(t.Context())
	must.Succeed(t, err)
	if !slices.Equal(grants, []pki.Grant{first, second}) {
		t.Errorf("got %v, want %v and %v", grants, first, second)
	}
	role, err := api.RbacV1().ClusterRoles().Get(t.Context(), grantPrefix+second.ID, metav1.GetOptions{})
	must.Succeed(t, err)
	if len(role.Rules) != 2 || role.Rules[0].ResourceNames[0] != "bo/b" || role.Rules[1].ResourceNames[0] != "viewers" {
		t.Errorf("it may %v", role.Rules)
	}

	revoked, err := c.Revoke(t.Context(), func(grant pki.Grant) bool { return grant.ID == second.ID })
	must.Succeed(t, err)
	roles, _ := api.RbacV1().ClusterRoles().List(t.Context(), metav1.ListOptions{})
	bindings, _ := api.RbacV1().ClusterRoleBindings().List(t.Context(), metav1.ListOptions{})
	if len(revoked) != 1 || len(roles.Items) != 0 || len(bindings.Items) != 1 ||
		!slices.Equal(bindings.Items[0].Subjects, []rbacv1.Subject{userSubject(first.Subject())}) {
		t.Errorf("revoked %v, leaving %v and %v", revoked, roles.Items, bindings.Items)
	}
}

func TestRevokingKubeadmsGroupLeavesKubeadmItsRights(t *testing.T) {
	c, api := newClient(&rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: KubeadmGroup},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: KubeadmGroup}, userSubject("added-by-hand")},
	})
	for _, want := range []int{1, 0} {
		revoked, err := c.Revoke(t.Context(), func(grant pki.Grant) bool { return grant.User == pki.StackUser })
		must.Succeed(t, err)
		if len(revoked) != want {
			t.Errorf("revoked %v, want %d", revoked, want)
		}
	}
	binding, err := api.RbacV1().ClusterRoleBindings().Get(t.Context(), KubeadmGroup, metav1.GetOptions{})
	must.Succeed(t, err)
	want := []rbacv1.Subject{
		userSubject("added-by-hand"), userSubject("kubernetes-admin"), userSubject("kube-apiserver-kubelet-client"),
	}
	if !slices.Equal(binding.Subjects, want) {
		t.Errorf("it binds %v", binding.Subjects)
	}
}
