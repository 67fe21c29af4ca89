package kube

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/kubevip"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestConfigureReadiesTheClusterForEachJoin(t *testing.T) {
	c, api := newClient(&corev1.ConfigMap{ObjectMeta: inSystem("kubeadm-config")})
	for _, configuration := range []string{"the upgrade", "the upgrade taken back"} {
		must.Succeed(t, c.Configure(t.Context(), []byte(configuration)))
		stored, err := api.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(t.Context(), "kubeadm-config", metav1.GetOptions{})
		must.Succeed(t, err)
		if got := stored.Data["ClusterConfiguration"]; got != configuration {
			t.Errorf("stored %q, want %q", got, configuration)
		}
	}
	_, err := api.RbacV1().ClusterRoleBindings().Get(t.Context(), "kubeadm:apiserver-kubelet-client", metav1.GetOptions{})
	must.Succeed(t, err)
}

func TestAClusterIsFoundedOnceKubeVIPHasGivenUpTheSuperAdminsRights(t *testing.T) {
	empty, _ := newClient()
	must.Fail(t, empty.CheckInitialized(t.Context(), nodeName), kubeProxy)

	for _, c := range []struct {
		kubeconfig  string
		phase       corev1.PodPhase
		initialized bool
	}{
		{kubevip.SuperAdminKubeconfig, corev1.PodRunning, false},
		{kubevip.AdminKubeconfig, corev1.PodPending, false},
		{kubevip.AdminKubeconfig, corev1.PodRunning, true},
	} {
		client, _ := newClient(&appsv1.DaemonSet{ObjectMeta: inSystem(kubeProxy)}, &corev1.Pod{
			ObjectMeta: inSystem("kube-vip-" + nodeName),
			Spec:       corev1.PodSpec{Volumes: []corev1.Volume{{VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: c.kubeconfig}}}}},
			Status:     corev1.PodStatus{Phase: c.phase},
		})
		client.endpoint.Type = spec.EndpointKubeVIP
		if err := client.CheckInitialized(t.Context(), nodeName); (err == nil) != c.initialized {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}
