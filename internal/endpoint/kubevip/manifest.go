package kubevip

import (
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/config/spec"
)

const (
	// ManifestFile is the static pod.
	ManifestFile = "/etc/kubernetes/manifests/kube-vip.yaml"
	// Lease, in kube-system, is held in the name of the node that has the address.
	Lease = "plndr-cp-lock"

	// LVSModules are IPVS, its round robin, and the iptables match for it.
	LVSModules = "ip_vs\nip_vs_rr\nxt_ipvs\n"

	// AdminKubeconfig is on every control plane.
	AdminKubeconfig = "/etc/kubernetes/admin.conf"
	// SuperAdminKubeconfig is only on the one that ran kubeadm init.
	SuperAdminKubeconfig = "/etc/kubernetes/super-admin.conf"

	podName = "kube-vip"

	defaultImage = "ghcr.io/kube-vip/kube-vip:v1.0.1"
	// defaultLVSImage also has iptables, which masquerading needs.
	defaultLVSImage = "ghcr.io/kube-vip/kube-vip-iptables:v1.0.1"
)

// manifest renders one node's static pod, which reads the given kubeconfig from the host.
func manifest(endpoint spec.Endpoint, node, kubeconfig string) ([]byte, error) {
	pod := staticPod(endpoint, node, kubeconfig)
	container := &pod.Spec.Containers[0]
	if endpoint.UsesLVS() {
		// kube-vip's default method, local, keeps every connection on the holder. Masquerading sets sysctls.
		container.Image, container.SecurityContext = defaultLVSImage, &corev1.SecurityContext{Privileged: new(true)}
		container.Env = append(container.Env,
			corev1.EnvVar{Name: "lb_enable", Value: "true"},
			corev1.EnvVar{Name: "lb_port", Value: strconv.Itoa(spec.APIServerPort)},
			corev1.EnvVar{Name: "lb_fwdmethod", Value: "masquerade"})
	}
	if endpoint.KubeVIP != nil && endpoint.KubeVIP.Image != "" {
		container.Image = endpoint.KubeVIP.Image
	}
	return yaml.Marshal(pod)
}

func staticPod(endpoint spec.Endpoint, node, kubeconfig string) corev1.Pod {
	bits := "32"
	if strings.Contains(endpoint.Host, ":") {
		bits = "128"
	}
	lease := endpoint.Lease()
	return corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: podName, Namespace: metav1.NamespaceSystem},
		Spec: corev1.PodSpec{
			HostNetwork:       true,
			PriorityClassName: "system-node-critical",
			// kube-vip dials this name, and must reach its own node's API server.
			HostAliases: []corev1.HostAlias{{IP: "127.0.0.1", Hostnames: []string{"kubernetes"}}},
			Containers: []corev1.Container{{
				Name:            "kube-vip",
				Image:           defaultImage,
				ImagePullPolicy: corev1.PullIfNotPresent,
				Args:            []string{"manager"},
				Env: []corev1.EnvVar{
					{Name: "address", Value: endpoint.Host},
					{Name: "port", Value: strconv.Itoa(spec.APIServerPort)},
					{Name: "vip_subnet", Value: bits},
					{Name: "vip_arp", Value: "true"},
					{Name: "vip_nodename", Value: node},
					{Name: "cp_enable", Value: "true"},
					{Name: "cp_namespace", Value: metav1.NamespaceSystem},
					{Name: "vip_leaderelection", Value: "true"},
					{Name: "vip_leasename", Value: Lease},
					{Name: "vip_leaseduration", Value: seconds(lease.Duration)},
					{Name: "vip_renewdeadline", Value: seconds(lease.RenewDeadline)},
					{Name: "vip_retryperiod", Value: seconds(lease.RetryPeriod)},
				},
				SecurityContext: &corev1.SecurityContext{Capabilities: &corev1.Capabilities{
					Add:  []corev1.Capability{"NET_ADMIN", "NET_RAW"},
					Drop: []corev1.Capability{"ALL"},
				}},
				VolumeMounts: []corev1.VolumeMount{{Name: "kubeconfig", MountPath: AdminKubeconfig, ReadOnly: true}},
			}},
			Volumes: []corev1.Volume{{Name: "kubeconfig", VolumeSource: corev1.VolumeSource{
				HostPath: &corev1.HostPathVolumeSource{Path: kubeconfig, Type: new(corev1.HostPathFile)},
			}}},
		},
	}
}

func seconds(d time.Duration) string { return strconv.Itoa(int(d / time.Second)) }
