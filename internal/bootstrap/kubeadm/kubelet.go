package kubeadm

import (
	"strconv"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/config/spec"
)

// The files of a kubelet's serving certificate. They stay out of /var/lib/kubelet, over which a node's commands may mount a disk.
const (
	KubeletCertificateFile = "/etc/slipway/kubelet.crt"
	KubeletKeyFile         = "/etc/slipway/kubelet.key"
	// KubeletPatchFile is named for what kubeadm does with it.
	KubeletPatchFile = patchDirectory + "/kubeletconfiguration+merge.yaml"
)

type kubeletPatch struct {
	TLSCertFile       string `json:"tlsCertFile"`
	TLSPrivateKeyFile string `json:"tlsPrivateKeyFile"`
}

// RequestsCertificate tells whether a pool's kubelets ask the cluster for their serving certificates.
func RequestsCertificate(pool spec.Pool) bool {
	rotates, _ := strconv.ParseBool(string(pool.Kubelet.Args["rotate-server-certificates"]))
	return rotates
}

// GetsCertificate tells whether a pool's kubelets are given their serving certificates. That takes the authority's
// key, which an external control plane keeps to itself.
func GetsCertificate(cluster spec.Cluster, pool spec.Pool) bool {
	_, ownFile := pool.Kubelet.Args["tls-cert-file"]
	return !cluster.IsHosted() && !ownFile && !RequestsCertificate(pool)
}

// KubeletPatch renders KubeletPatchFile. The setting is each node's own, since in the configuration that the
// cluster shares it would also reach nodes that lack the files.
func KubeletPatch() ([]byte, error) {
	return yaml.Marshal(kubeletPatch{TLSCertFile: KubeletCertificateFile, TLSPrivateKeyFile: KubeletKeyFile})
}
