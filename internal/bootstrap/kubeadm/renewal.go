package kubeadm

import (
	"bytes"
	"net/netip"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/config/spec"
)

// Renewal renders the configuration of `kubeadm certs renew`, which takes names and addresses from the old certificates. Without
// the machine's version kubeadm would ask the internet for one, and without its address it would need a default route.
func Renewal(version spec.Version, address netip.Addr, validity time.Duration) ([]byte, error) {
	own, err := yaml.Marshal(struct {
		metav1.TypeMeta
		LocalAPIEndpoint apiEndpoint `json:"localAPIEndpoint"`
	}{metav1.TypeMeta{APIVersion: apiVersion, Kind: "InitConfiguration"}, Node{Address: address}.endpoint()})
	if err != nil {
		return nil, err
	}
	shared, err := yaml.Marshal(struct {
		metav1.TypeMeta
		KubernetesVersion         string          `json:"kubernetesVersion"`
		CertificateValidityPeriod metav1.Duration `json:"certificateValidityPeriod"`
	}{metav1.TypeMeta{APIVersion: apiVersion, Kind: "ClusterConfiguration"}, version.String(), metav1.Duration{Duration: validity}})
	return bytes.Join([][]byte{own, shared}, []byte("---\n")), err
}

// KubeletClientLife is the least that a new kubelet's first client certificate lasts. The controller manager signs it,
// except on the node that runs kubeadm init.
func KubeletClientLife(cluster spec.Cluster) time.Duration {
	signed, err := time.ParseDuration(string(cluster.ControlPlane.ControllerManager.Args["cluster-signing-duration"]))
	if err != nil {
		signed = 365 * 24 * time.Hour
	}
	return min(signed, cluster.Certificates.Validity.Std())
}
