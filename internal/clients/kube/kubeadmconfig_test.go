package kube

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/testutil/must"
)

func TestFlagsThatTheFirstReleaseStoredAreHidden(t *testing.T) {
	const configuration = "kubernetesVersion: v1.34.3\napiServer: {extraArgs: [{name: oidc-required-claim, value: a=hunter2}]}\n"
	c, api := newClient(&corev1.ConfigMap{
		ObjectMeta: inSystem("kubeadm-config"), Data: map[string]string{"ClusterConfiguration": configuration},
	})
	for _, want := range []bool{true, false} {
		exposed, err := c.ExposesFlags(t.Context())
		must.Succeed(t, err)
		if exposed != want {
			t.Errorf("exposed: %t, want %t", exposed, want)
		}
		must.Succeed(t, c.HideFlags(t.Context()))
	}
	stored, err := api.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(t.Context(), "kubeadm-config", metav1.GetOptions{})
	must.Succeed(t, err)
	if text := stored.Data["ClusterConfiguration"]; strings.Contains(text, "hunter2") ||
		!strings.Contains(text, "\nkubernetesVersion: v1.34.3\n") {
		t.Errorf("the cluster has\n%s", text)
	}
}
