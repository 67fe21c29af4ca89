// Package kubeadm renders kubeadm's configuration, in its v1beta4 form.
package kubeadm

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// kubeadm's own types come only with the whole of k8s.io/kubernetes, so the fields in use are declared here.

const apiVersion = "kubeadm.k8s.io/v1beta4"

type clusterConfiguration struct {
	metav1.TypeMeta
	ClusterName               string          `json:"clusterName"`
	KubernetesVersion         string          `json:"kubernetesVersion"`
	ControlPlaneEndpoint      string          `json:"controlPlaneEndpoint"`
	CertificateValidityPeriod metav1.Duration `json:"certificateValidityPeriod"`
	ImageRepository           string          `json:"imageRepository,omitempty"`
	FeatureGates              map[string]bool `json:"featureGates,omitempty"`
	Networking                networking      `json:"networking"`
	APIServer                 apiServer       `json:"apiServer"`
	ControllerManager         component       `json:"controllerManager,omitzero"`
	Scheduler                 component       `json:"scheduler,omitzero"`
	Etcd                      etcd            `json:"etcd,omitzero"`
}

type networking struct {
	PodSubnet     string `json:"podSubnet"`
	ServiceSubnet string `json:"serviceSubnet"`
}

type apiServer struct {
	component
	CertSANs []string `json:"certSANs"`
}

type etcd struct {
	Local localEtcd `json:"local"`
}

type localEtcd struct {
	component
	ImageTag string `json:"imageTag,omitempty"`
}

type kubeProxyConfiguration struct {
	metav1.TypeMeta
	Mode string `json:"mode"`
}

type component struct {
	ExtraArgs    []argument `json:"extraArgs,omitempty"`
	ExtraVolumes []volume   `json:"extraVolumes,omitempty"`
}

type volume struct {
	Name      string              `json:"name"`
	HostPath  string              `json:"hostPath"`
	MountPath string              `json:"mountPath"`
	ReadOnly  bool                `json:"readOnly"`
	PathType  corev1.HostPathType `json:"pathType,omitempty"`
}

type argument struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type initConfiguration struct {
	metav1.TypeMeta
	BootstrapTokens  []bootstrapToken `json:"bootstrapTokens"`
	LocalAPIEndpoint apiEndpoint      `json:"localAPIEndpoint"`
	NodeRegistration nodeRegistration `json:"nodeRegistration"`
	Timeouts         timeouts         `json:"timeouts"`
	Patches          *patches         `json:"patches,omitempty"`
}

type bootstrapToken struct {
	Token string          `json:"token"`
	TTL   metav1.Duration `json:"ttl"`
}

type apiEndpoint struct {
	AdvertiseAddress string `json:"advertiseAddress"`
	BindPort         int    `json:"bindPort"`
}

type nodeRegistration struct {
	Name             string         `json:"name"`
	Taints           []corev1.Taint `json:"taints"`
	KubeletExtraArgs []argument     `json:"kubeletExtraArgs"`
}

type timeouts struct {
	KubeletHealthCheck metav1.Duration `json:"kubeletHealthCheck"`
	KubernetesAPICall  metav1.Duration `json:"kubernetesAPICall,omitzero"`
}

type joinConfiguration struct {
	metav1.TypeMeta
	Discovery        discovery         `json:"discovery"`
	ControlPlane     *joinControlPlane `json:"controlPlane,omitempty"`
	NodeRegistration nodeRegistration  `json:"nodeRegistration"`
	Timeouts         timeouts          `json:"timeouts"`
	Patches          *patches          `json:"patches,omitempty"`
}

type discovery struct {
	File struct {
		KubeConfigPath string `json:"kubeConfigPath"`
	} `json:"file"`
	TLSBootstrapToken string `json:"tlsBootstrapToken"`
}

type joinControlPlane struct {
	LocalAPIEndpoint apiEndpoint `json:"localAPIEndpoint"`
}

type patches struct {
	Directory string `json:"directory"`
}

type podPatch struct {
	Spec corev1.PodSpec `json:"spec"`
}
