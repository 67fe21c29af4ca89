package payload

import (
	"net/netip"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
)

// kubeletFiles give the kubelet a serving certificate that the cluster's authority has signed, so that
// metrics-server and the API server can verify it.
func (r Request) kubeletFiles() ([]file, error) {
	if !kubeadm.GetsCertificate(r.Cluster, r.Node.Pool) {
		return nil, nil
	}
	addresses := []netip.Addr{r.Node.Address}
	if r.Node.IPv6.IsValid() {
		addresses = append(addresses, r.Node.IPv6)
	}
	pair, err := r.Identity.Kubernetes.IssueKubelet(r.Node.Name, addresses, time.Now())
	if err != nil {
		return nil, err
	}
	patch, err := kubeadm.KubeletPatch()
	return []file{
		secret(kubeadm.KubeletCertificateFile, pair.Certificate),
		secret(kubeadm.KubeletKeyFile, pair.Key),
		{kubeadm.KubeletPatchFile, 0o644, patch},
	}, err
}
