package maintenance

import (
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/slipway/slipway/internal/bootstrap/pki"
)

// RenewCertificates renews those of a node's certificates that have expired, or will within RenewalMargin.
const RenewCertificates Verb = "renew-certificates"

// RenewalMargin allows for clocks that differ. The script has the same.
const RenewalMargin = time.Hour

// Renewal is what a node needs for that. It holds no authority's key: a control plane signs with its own copies.
type Renewal struct {
	Node string
	// Kubelet is a client certificate, which the node takes only if its own has expired.
	Kubelet pki.Pair
	// KubeadmConfig is set to have a control plane's own certificates renewed too.
	KubeadmConfig []byte
}

// Request may be sent any number of times.
func (r Renewal) Request() Request {
	files := map[string][]byte{"name": []byte(r.Node), "kubelet.pem": []byte(r.Kubelet.Certificate + r.Kubelet.Key)}
	if r.KubeadmConfig != nil {
		files["kubeadm.yaml"] = r.KubeadmConfig
	}
	return Request{Verb: RenewCertificates, Files: files, Timeout: 2 * time.Minute}
}

// Expiries say when a node's certificates expire. APIServer is zero unless the Renewal had a KubeadmConfig.
type Expiries struct{ Kubelet, APIServer time.Time }

// Expiries reads the answer to the request.
func (r Renewal) Expiries(answer []byte) (Expiries, error) {
	certificates, err := cert.ParseCertsPEM(answer)
	switch {
	case err != nil:
		return Expiries{}, fmt.Errorf("reading the renewed certificates: %w", err)
	case r.KubeadmConfig == nil:
		return Expiries{Kubelet: certificates[0].NotAfter}, nil
	case len(certificates) < 2:
		return Expiries{}, errors.New("the answer lacks the API server's certificate")
	}
	return Expiries{Kubelet: certificates[0].NotAfter, APIServer: certificates[1].NotAfter}, nil
}
