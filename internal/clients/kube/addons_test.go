package kube

import (
	"os"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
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
	return a.upgradeTo(t, spec.Version{Major: 1, Minor: minor, Patch: 3})
}

func (a addons) upgradeTo(t *testing.T, version spec.Version) (addons, error) {
	t.Helper()
	const sidecar = "example.test/sidecar:v0.1.0"
	pods := func(name, image string) corev1.PodTemplateSpec {
		return corev1.PodTemplateSpec{
			Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "sidecar", Image: sidecar}, {Name: name, Image: image}}},
		}
	}
	c, api := newClient(
		&appsv1.DaemonSet{ObjectMeta: inSystem(kubeProxy), Spec: appsv1.DaemonSetSpec{Template: pods(kubeProxy, a.proxy)}},
		&appsv1.Deployment{ObjectMeta: inSystem(coreDNS), Spec: appsv1.DeploymentSpec{Template: pods(coreDNS, a.dns)}},
		&corev1.ConfigMap{ObjectMeta: inSystem(coreDNS), Data: map[string]string{"Corefile": a.corefile}})
	failure := c.UpgradeAddons(t.Context(), version)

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

func TestAnImageIsUpgradedInItsOwnRegistry(t *testing.T) {
	addons{proxy: "mirror.example.test:5000/kube-proxy:v1.33.9", dns: "mirror.example.test:5000/coredns:v1.12.0"}.wantUpgrade(t, 34,
		addons{proxy: "mirror.example.test:5000/kube-proxy:v1.34.3", dns: "mirror.example.test:5000/coredns:v1.12.1"})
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
	image := func(minor int) string {
		return "coredns:" + spec.MinorOf(spec.Version{Major: 1, Minor: minor}).CoreDNS.String()
	}
	for from := spec.OldestMinor; from <= spec.NewestMinor; from++ {
		for to := from; to <= spec.NewestMinor+1; to++ {
			addons{dns: image(from), corefile: corefile}.wantUpgrade(t, to, addons{dns: image(min(to, spec.NewestMinor)), corefile: corefile})
		}
	}
}

func TestVendorsBuildsOfTheAddons(t *testing.T) {
	const dns = "coredns:v1.13.1_vmware.4"
	for _, test := range []struct{ tag, version, want string }{
		{"v1.35.2_vmware.1", "v1.36.8+vmware.2", "v1.36.8_vmware.2"},
		{"v1.36.8_vmware.1", "v1.36.8+vmware.2", "v1.36.8_vmware.2"},
		{"v1.36.8", "v1.36.8+vmware.1", "v1.36.8_vmware.1"},
		{"v1.36.8_vmware.1", "v1.36.8", "v1.36.8"},
		{"v1.36.9_vmware.1", "v1.36.8+vmware.1", "v1.36.9_vmware.1"},
	} {
		got, err := addons{proxy: "kube-proxy:" + test.tag, dns: dns}.upgradeTo(t, spec.MustVersion(test.version))
		if want := (addons{proxy: "kube-proxy:" + test.want, dns: dns}); got != want || err != nil {
			t.Errorf("%s at %s became %+v (%v), want %+v", test.tag, test.version, got, err, want)
		}
	}
}

func TestOnlyAnEmptyProxyModeIsPinned(t *testing.T) {
	const rest = "clusterCIDR: 10.244.0.0/16\nconntrack:\n  maxPerCore: null\n  min: 1048576\n"
	for before, want := range map[string]string{
		rest + "mode: \"\"\n":            rest + "mode: iptables\n",
		rest:                             rest + "mode: iptables\n",
		rest + "mode: nftables # ours\n": rest + "mode: nftables # ours\n",
		"- not kubeadm's":                "- not kubeadm's",
		"":                               "",
	} {
		c, api := newClient(&corev1.ConfigMap{
			ObjectMeta: inSystem(kubeProxy),
			Data:       map[string]string{"config.conf": before, "kubeconfig.conf": "kept"},
		})
		must.Succeed(t, c.UpgradeAddons(t.Context(), spec.MustVersion("v1.37.3")))
		stored, err := api.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(t.Context(), kubeProxy, metav1.GetOptions{})
		must.Succeed(t, err)
		if stored.Data["config.conf"] != want || stored.Data["kubeconfig.conf"] != "kept" {
			t.Errorf("%q became %q", before, stored.Data)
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
	must.Fail(t, err, "Corefile", "yourself")
	if got != before {
		t.Errorf("got %+v", got)
	}
}

// CoreDNS's own images have no v in their tags, so one with it could not be pulled.
func TestATagKeepsItsSpelling(t *testing.T) {
	addons{dns: "coredns/coredns:1.12.0"}.wantUpgrade(t, 34, addons{dns: "coredns/coredns:1.12.1"})
}
