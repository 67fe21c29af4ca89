package pki

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net/netip"
	"time"
)

// clockSkew backdates certificates for guests whose clock has not been set yet.
const clockSkew = time.Hour

// Pair is a certificate and its key, in PEM.
type Pair struct {
	Certificate string `json:"certificate"`
	Key         string `json:"key"`
}

// TLS parses the pair.
func (p Pair) TLS() (tls.Certificate, error) {
	return tls.X509KeyPair([]byte(p.Certificate), []byte(p.Key))
}

// Pool returns a pool that trusts this certificate alone.
func (p Pair) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM([]byte(p.Certificate))
	return pool
}

// Expiry reads the date from the certificate.
func (p Pair) Expiry() (time.Time, error) {
	parsed, err := p.TLS()
	if err != nil {
		return time.Time{}, err
	}
	return parsed.Leaf.NotAfter, nil
}

// IssueClient signs a client certificate with this authority. The group may be empty.
func (p Pair) IssueClient(user, group string, now time.Time, life time.Duration) (Pair, error) {
	subject := pkix.Name{CommonName: user}
	if group != "" {
		subject.Organization = []string{group}
	}
	return p.issue(now, &x509.Certificate{
		Subject:     subject,
		NotAfter:    now.Add(life),
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
}

// IssueKubelet signs a kubelet's serving certificate. It lasts as long as this authority, because nothing runs
// between updates that could renew it. It opens nothing: its holder can only answer for that node.
func (p Pair) IssueKubelet(node string, addresses []netip.Addr, now time.Time) (Pair, error) {
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: node},
		DNSNames:    []string{node},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, address := range addresses {
		template.IPAddresses = append(template.IPAddresses, address.AsSlice())
	}
	return p.issue(now, template)
}

// issue completes a template. One with no expiry date gets that of the authority.
func (p Pair) issue(now time.Time, template *x509.Certificate) (Pair, error) {
	authority, err := p.TLS()
	if err != nil {
		return Pair{}, fmt.Errorf("reading the certificate authority: %w", err)
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, err
	}
	template.NotBefore = now.Add(-clockSkew)
	template.NotAfter = cmp.Or(template.NotAfter, authority.Leaf.NotAfter)
	template.KeyUsage = x509.KeyUsageDigitalSignature
	return sign(key, template, &authority)
}

// sign makes a key's certificate, self-signed when there is no authority.
func sign(key crypto.Signer, template *x509.Certificate, authority *tls.Certificate) (Pair, error) {
	parent, signer := template, crypto.PrivateKey(key)
	if authority != nil {
		parent, signer = authority.Leaf, authority.PrivateKey
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	if err != nil {
		return Pair{}, err
	}
	private, err := encodeKey(key)
	return Pair{Certificate: encodePEM("CERTIFICATE", der), Key: private}, err
}
