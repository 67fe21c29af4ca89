package payload

import (
	"crypto/x509"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestAKubeletsCertificateServesItsOwnNodeForAsLongAsTheAuthorityLasts(t *testing.T) {
	for _, role := range []string{initNode, joiner, worker} {
		r := request(t, role, spec.EndpointKubeVIP)
		own, before, _ := unpack(t, r)
		key := before[kubeadm.KubeletKeyFile[1:]]
		pair, err := pki.Pair{Certificate: string(before[kubeadm.KubeletCertificateFile[1:]].data), Key: string(key.data)}.TLS()
		must.Succeed(t, err)
		end, err := r.Identity.Kubernetes.Expiry()
		must.Succeed(t, err)
		verify := func(name string, usage x509.ExtKeyUsage) error {
			_, err := pair.Leaf.Verify(x509.VerifyOptions{
				Roots: r.Identity.Kubernetes.Pool(), DNSName: name, CurrentTime: end.Add(-time.Minute), KeyUsages: []x509.ExtKeyUsage{usage},
			})
			return err
		}
		must.Succeed(t, verify(r.Node.Name, x509.ExtKeyUsageServerAuth))
		must.Succeed(t, verify(r.Node.Address.String(), x509.ExtKeyUsageServerAuth))
		if verify(r.Cluster.Endpoint.Host, x509.ExtKeyUsageServerAuth) == nil || verify("", x509.ExtKeyUsageClientAuth) == nil {
			t.Errorf("%s: the certificate could pass for the API, or log in to it", role)
		}
		named := strings.Contains(string(before[kubeadm.KubeletPatchFile[1:]].data), "tlsCertFile: "+kubeadm.KubeletCertificateFile)
		if !named || !strings.Contains(string(own["kubeadm.yaml"].data), "patches:") || key.mode != 0o600 {
			t.Errorf("%s: the kubelet is not told of its certificate, or the key's mode %o is wrong", role, key.mode)
		}
	}
}

func TestAKubeletWithASourceOfItsOwnGetsNoCertificate(t *testing.T) {
	for flag, value := range map[string]spec.Text{"rotate-server-certificates": "true", "tls-cert-file": "/etc/own.crt"} {
		own, before, _ := unpack(t,
			request(t, worker, spec.EndpointKubeVIP, func(c *spec.Cluster) { c.Kubelet.Args = map[string]spec.Text{flag: value} }))
		if len(before[kubeadm.KubeletKeyFile[1:]].data) > 0 || strings.Contains(string(own["kubeadm.yaml"].data), "patches:") {
			t.Errorf("with %s the node still gets a certificate", flag)
		}
	}
}
