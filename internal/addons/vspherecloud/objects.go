package vspherecloud

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Object is a typed Kubernetes object with its apiVersion and kind set.
type Object = runtime.Object

const nameLabel = "app.kubernetes.io/name"

func kind(apiVersion, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"app.kubernetes.io/part-of": "slipway"}}
}

func secret(namespace, name string, data files) *corev1.Secret {
	return &corev1.Secret{TypeMeta: kind("v1", "Secret"), ObjectMeta: named(namespace, name), Data: data}
}

func serviceAccount(namespace, name string) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{TypeMeta: kind("v1", "ServiceAccount"), ObjectMeta: named(namespace, name)}
}

// allow takes its resources and its verbs as words.
func allow(group, resources, verbs string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: strings.Fields(resources), Verbs: strings.Fields(verbs)}
}

// identity is a service account with its rights everywhere, and those in its own namespace.
func identity(namespace, name string, everywhere, atHome []rbacv1.PolicyRule) []Object {
	version, role := rbacv1.SchemeGroupVersion.String(), "slipway:"+name
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: name}}
	return []Object{
		serviceAccount(namespace, name),
		&rbacv1.ClusterRole{TypeMeta: kind(version, "ClusterRole"), ObjectMeta: named("", role), Rules: everywhere},
		&rbacv1.ClusterRoleBinding{
			TypeMeta: kind(version, "ClusterRoleBinding"), ObjectMeta: named("", role),
			Subjects: subjects, RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
		},
		&rbacv1.Role{TypeMeta: kind(version, "Role"), ObjectMeta: named(namespace, role), Rules: atHome},
		&rbacv1.RoleBinding{
			TypeMeta: kind(version, "RoleBinding"), ObjectMeta: named(namespace, role),
			Subjects: subjects, RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role},
		},
	}
}
