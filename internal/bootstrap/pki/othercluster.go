package pki

import (
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// serviceName is in the certificate of every API server, and of no balancer or proxy.
const serviceName = "kubernetes.default"

// ForeignServerIn describes the API server of another cluster than this authority's whose certificate failed a handshake.
// It is empty for any other error. To an authority that does not exist yet, every API server is another cluster's.
func (p Pair) ForeignServerIn(err error) string {
	failure, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	if !unverified || len(failure.UnverifiedCertificates) == 0 {
		return ""
	}
	certificate := failure.UnverifiedCertificates[0]
	if !slices.Contains(certificate.DNSNames, serviceName) {
		return ""
	}
	// One of the cluster's own may have expired, or be too new for this machine's clock.
	if authority, err := p.TLS(); err == nil && certificate.CheckSignatureFrom(authority.Leaf) == nil {
		return ""
	}
	names := slices.DeleteFunc(slices.Clone(certificate.DNSNames), func(name string) bool {
		return name == "kubernetes" || strings.HasPrefix(name, serviceName)
	})
	if len(names) == 0 {
		return "another cluster's API server"
	}
	return fmt.Sprintf("another cluster's API server, whose certificate is for %.200q", strings.Join(names, ", "))
}
