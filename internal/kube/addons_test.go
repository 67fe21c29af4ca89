package kube

import (
	"os"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/must"
	"github.com/slipway/slipway/internal/spec"
)

// addons are the two images and the Corefile.
type addons struct{ proxy, dns, corefile string }

func kubeadmCorefile(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("testdata/Corefile")
	must.Succeed(t, err)
	return string(text)
}

// upgrade returns what a cluster has afterwards.
func (a addons) upgrade(t *testing.T, minor int) (addons, error) {
	t.Helper()
	const sidecar = "example.test/sidecar:v0.1.0"
	pods := func(name, image string) corev1.PodTemplateSpec {
		return corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "sidecar", Image: sidecar}, {Name: name, Image: image}}}}
	}
	c, api := newClient(
		&appsv1.DaemonSet{ObjectMeta: inSystem(kubeProxy), Spec: appsv1.DaemonSetSpec{Template: pods(kubeProxy, a.proxy)}},
		&appsv1.Deployment{ObjectMeta: inSystem(coreDNS), Spec: appsv1.DeploymentSpec{Template: pods(coreDNS, a.dns)}},
		&corev1.ConfigMap{ObjectMeta: inSystem(coreDNS), Data: map[string]string{"Corefile": a.corefile}})
	failure := c.UpgradeAddons(t.Context(), spec.Version{Major: 1, Minor: minor, Patch: 3})

	set, err := api.AppsV1().DaemonSets(metav1.NamespaceSystem).Get(t.Context(), kubeProxy, metav1.GetOptions{})
	must.Succeed(t, err)
	deployment, err := api.AppsV1().Deployments(metav1.NamespaceSystem).Get(t.Context(), coreDNS, metav1.GetOptions{})
	must.Succeed(t, err)
	configMap, err := api.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(t.Context(), coreDNS, metav1.GetOptions{})
	must.Succeed(t, err)
	proxy, dns := set.Spec.Template.Spec.Containers, deployment.Spec.Template.Spec.Containers
	if proxy[0].Image != sidecar || dns[0].Image != sidecar {
		t.Errorf("the sidecars became %s and %s", proxy[0].Image, dns[0].Image)
	}
	return addons{proxy[1].Image, dns[1].Image, configMap.Data["Corefile"]}, failure
}

func (a addons) wantUpgrade(t *testing.T, minor int, want addons) {
	t.Helper()
	if got, err := a.upgrade(t, minor); got != want || err != nil {
		t.Errorf("%+v became %+v (%v), want %+v", a, got, err, want)
	}
}

func TestAnImageIsRaisedInItsOwnRegistry(t *testing.T) {
	addons{proxy: "mirror.example.test:5000/kube-proxy:v1.33.9", dns: "mirror.example.test:5000/coredns:v1.12.0"}.wantUpgrade(t, 34,
		addons{proxy: "mirror.example.test:5000/kube-proxy:v1.34.3", dns: "mirror.example.test:5000/coredns:" + coreDNSVersions[34]})
}

func TestAnImageThatTheUserChoseIsLeftAlone(t *testing.T) {
	for _, suffix := range []string{":v1.99.0", ":v1.0.0@sha256:" + strings.Repeat("1", 64), ":v1.0.0-patched", ":latest", ""} {
		image := "mirror.example.test:5000/image" + suffix
		chosen := addons{proxy: image, dns: image}
		chosen.wantUpgrade(t, 34, chosen)
	}
}

func TestAnAddonThatWasRemovedStaysRemoved(t *testing.T) {
	c, api := newClient()
	must.Succeed(t, c.UpgradeAddons(t.Context(), spec.MustVersion("v1.34.3")))
	for _, action := range api.Actions() {
		if action.GetVerb() != "get" {
			t.Errorf("did %v", action)
		}
	}
}

func TestKubeadmsCorefileSurvivesEverySupportedUpgrade(t *testing.T) {
	corefile := kubeadmCorefile(t)
	for from := spec.OldestMinor; from <= spec.NewestMinor; from++ {
		for to := from; to <= spec.NewestMinor; to++ {
			if coreDNSVersions[to] == "" {
				t.Fatalf("Kubernetes 1.%d has no CoreDNS", to)
			}
			addons{dns: "coredns:" + coreDNSVersions[from], corefile: corefile}.wantUpgrade(t, to, addons{dns: "coredns:" + coreDNSVersions[to], corefile: corefile})
		}
	}
}

func TestAnOutdatedCorefileIsMigrated(t *testing.T) {
	got, err := addons{dns: "coredns:v1.3.1", corefile: ".:53 {\n    proxy . 10.20.0.2\n}\n"}.upgrade(t, 34)
	must.Succeed(t, err)
	if !strings.Contains(got.corefile, "forward . 10.20.0.2") || strings.Contains(got.corefile, "proxy") {
		t.Errorf("got\n%s", got.corefile)
	}
}

func TestCoreDNSStaysWhenItsCorefileCannotBeMigrated(t *testing.T) {
	before := addons{dns: "coredns:v1.11.99", corefile: kubeadmCorefile(t)}
	got, err := before.upgrade(t, 34)
	if must.Fail(t, err, "Corefile", "yourself"); got != before {
		t.Errorf("got %+v", got)
	}
}
