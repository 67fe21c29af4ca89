package kube

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestMoveAddons(t *testing.T) {
	const own, inside, other = spec.DefaultImageRepository, "inside.example.test:5000/k8s", "other.example.test"
	at := func(proxy, dns string) addons {
		return addons{proxy: proxy + "/kube-proxy:v1.34.3", dns: dns + "/coredns:v1.12.1"}
	}
	pods := func(image string) corev1.PodTemplateSpec {
		return corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: image}}}}
	}
	for name, test := range map[string]struct {
		from, to     string
		before, want addons
	}{
		"inside":            {"", inside, at(own, own+"/coredns"), at(inside, inside)},
		"back":              {inside, "", at(inside, inside), at(own, own+"/coredns")},
		"kubeadm's, stated": {inside, own, at(inside, inside), at(own, own+"/coredns")},
		"after half a move": {"", inside, at(inside, own+"/coredns"), at(inside, inside)},
		"the user's own":    {"", inside, at(other, other), at(other, other)},
	} {
		c, api := newClient(
			&appsv1.DaemonSet{ObjectMeta: inSystem(kubeProxy), Spec: appsv1.DaemonSetSpec{Template: pods(test.before.proxy)}},
			&appsv1.Deployment{ObjectMeta: inSystem(coreDNS), Spec: appsv1.DeploymentSpec{Template: pods(test.before.dns)}})
		must.Succeed(t, c.MoveAddons(t.Context(), test.from, test.to))
		set, err := api.AppsV1().DaemonSets(metav1.NamespaceSystem).Get(t.Context(), kubeProxy, metav1.GetOptions{})
		must.Succeed(t, err)
		deployment, err := api.AppsV1().Deployments(metav1.NamespaceSystem).Get(t.Context(), coreDNS, metav1.GetOptions{})
		must.Succeed(t, err)
		got := addons{
			proxy: set.Spec.Template.Spec.Containers[0].Image,
			dns:   deployment.Spec.Template.Spec.Containers[0].Image,
		}
		if got != test.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

// A pod network may have taken kube-proxy's place.
func TestCoreDNSIsLookedAtWhenKubeProxyIsGone(t *testing.T) {
	c, api := newClient()
	must.Succeed(t, c.MoveAddons(t.Context(), "", "inside.example.test"))
	if count(api, "get", "deployments") != 1 || len(api.Actions()) != 2 {
		t.Errorf("did %v", api.Actions())
	}
}
