// Package pkitest makes certificates for tests.
package pkitest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"net"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/testutil/must"
)

// Server returns one for a name and for the loopback address, which is valid for the day before its expiry.
func Server(t *testing.T, authority pki.Pair, name string, expiry time.Time) tls.Certificate {
	t.Helper()
	signer, err := authority.TLS()
	must.Succeed(t, err)
	public, key, err := ed25519.GenerateKey(rand.Reader)
	must.Succeed(t, err)
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		DNSNames: []string{name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotBefore: expiry.Add(-24 * time.Hour), NotAfter: expiry,
	}, signer.Leaf, public, signer.PrivateKey)
	must.Succeed(t, err)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
}
