package kubeadm

import (
	"bytes"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/config/spec"
)

// Files on a node that the configuration refers to.
const (
	PKIDirectory = "/etc/kubernetes/pki"
	// EncryptionFile lies among the keys because kubeadm already mounts those into the API server.
	EncryptionFile = PKIDirectory + "/encryption.yaml"
	DiscoveryFile  = "/etc/slipway/discovery.conf"

	patchDirectory = "/etc/slipway/patches"
)

// A kubelet that works is healthy in seconds. kubeadm would wait four minutes for one that does not.
var nodeTimeouts = timeouts{KubeletHealthCheck: metav1.Duration{Duration: time.Minute}}

// initTimeouts let a balancer find the first API server, or kube-vip's image be pulled. kubeadm would allow one minute.
var initTimeouts = timeouts{
	KubeletHealthCheck: nodeTimeouts.KubeletHealthCheck, KubernetesAPICall: metav1.Duration{Duration: 6 * time.Minute},
}

// KubeProxyMode is stated because kube-proxy's own default is going to change, which would move a live cluster in an upgrade.
const KubeProxyMode = "iptables"

// Node is one machine, as kubeadm needs to know it.
type Node struct {
	Name    string
	Pool    spec.Pool
	Address netip.Addr
	// IPv6 is the second address of a node in a dual-stack cluster.
	IPv6       netip.Addr
	ProviderID string
	// GuestID is the VM's, such as ubuntu64Guest.
	GuestID   string
	Token     string
	ClusterID string
}

// ClusterConfiguration renders what all control planes share. Those that join read it from the cluster, as any node can,
// so most flags are in PodPatches instead.
func ClusterConfiguration(cluster spec.Cluster) ([]byte, error) {
	components := controlPlaneComponents(cluster)
	config := clusterConfiguration{
		TypeMeta:                  metav1.TypeMeta{APIVersion: apiVersion, Kind: "ClusterConfiguration"},
		ClusterName:               cluster.Name,
		KubernetesVersion:         cluster.KubernetesVersion.String(),
		ImageRepository:           cluster.ImageRepository,
		ControlPlaneEndpoint:      cluster.Endpoint.HostPort(),
		CertificateValidityPeriod: metav1.Duration{Duration: cluster.Certificates.Validity.Std()},
		Networking:                networking{PodSubnet: cluster.PodSubnets(), ServiceSubnet: cluster.ServiceSubnets()},
		APIServer: apiServer{
			CertSANs:  slices.Concat([]string{cluster.Endpoint.Host}, cluster.Endpoint.ExtraNames),
			component: components[apiServerProgram].shared(),
		},
		ControllerManager: components[controllerManagerProgram].shared(),
		Scheduler:         components[schedulerProgram].shared(),
		Etcd: etcd{Local: localEtcd{
			component: components[etcdProgram].shared(),
			ImageTag:  cluster.ControlPlane.EtcdImageTag,
		}},
	}
	// A new kubelet must not reach an older API server through the endpoint. From 1.33 this is the default.
	if cluster.KubernetesVersion.Minor < 33 {
		config.FeatureGates = map[string]bool{"ControlPlaneKubeletLocalMode": true}
	}
	return yaml.Marshal(config)
}

// Init renders the configuration of the node that starts the cluster.
func Init(cluster spec.Cluster, node Node) ([]byte, error) {
	shared, err := ClusterConfiguration(cluster)
	if err != nil {
		return nil, err
	}
	own, err := yaml.Marshal(initConfiguration{
		TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: "InitConfiguration"},
		// Given none, kubeadm would make a token that lasts a day.
		BootstrapTokens:  []bootstrapToken{{Token: node.Token, TTL: metav1.Duration{Duration: cluster.Bootstrap.Timeout.Std()}}},
		LocalAPIEndpoint: node.endpoint(),
		NodeRegistration: node.registration(cluster),
		Timeouts:         initTimeouts,
		Patches:          node.patches(cluster),
	})
	if err != nil {
		return nil, err
	}
	proxy, err := yaml.Marshal(kubeProxyConfiguration{
		TypeMeta: metav1.TypeMeta{APIVersion: "kubeproxy.config.k8s.io/v1alpha1", Kind: "KubeProxyConfiguration"},
		Mode:     KubeProxyMode,
	})
	return bytes.Join([][]byte{own, proxy, shared}, []byte("---\n")), err
}

// Join renders the configuration of any other node.
func Join(cluster spec.Cluster, node Node) ([]byte, error) {
	config := joinConfiguration{
		TypeMeta:         metav1.TypeMeta{APIVersion: apiVersion, Kind: "JoinConfiguration"},
		Discovery:        discovery{TLSBootstrapToken: node.Token},
		NodeRegistration: node.registration(cluster),
		Timeouts:         nodeTimeouts,
		Patches:          node.patches(cluster),
	}
	// A file needs no wait for the controller manager to sign cluster-info with the token.
	config.Discovery.File.KubeConfigPath = DiscoveryFile
	if node.Pool.IsControlPlane() {
		config.ControlPlane = &joinControlPlane{LocalAPIEndpoint: node.endpoint()}
	}
	return yaml.Marshal(config)
}

func (n Node) endpoint() apiEndpoint {
	return apiEndpoint{AdvertiseAddress: n.Address.String(), BindPort: spec.APIServerPort}
}

// registration does a cloud controller's work, so that none is needed. The taints are there from the first
// moment; labels follow through the API, since a kubelet may not give itself most of them.
func (n Node) registration(cluster spec.Cluster) nodeRegistration {
	addresses := n.Address.String()
	if n.IPv6.IsValid() {
		addresses += "," + n.IPv6.String()
	}
	args := []argument{
		{"node-ip", addresses},
		{"provider-id", n.ProviderID},
		{"node-labels", labels.Set{corev1.LabelInstanceTypeStable: InstanceType(n.Pool, n.GuestID), OwnerLabel: n.ClusterID}.String()},
	}
	if cluster.CloudProvider.HasController() {
		args = append(args, argument{"cloud-provider", "external"})
	}
	return nodeRegistration{
		Name: n.Name, Taints: Taints(cluster, n.Pool),
		KubeletExtraArgs: append(args, argumentsOf(cluster, kubeletProgram, n.Pool.Kubelet)...),
	}
}
