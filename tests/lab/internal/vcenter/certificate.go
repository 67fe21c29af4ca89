package vcenter

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"time"
)

// RenewCertificate gives the server a new self-signed certificate for its own address, which the simulator's is
// not. Connections that are open stay so.
func (v *VCenter) RenewCertificate() error {
	host, _, err := net.SplitHostPort(v.listener.address)
	if err != nil {
		return err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: rand.Text()}, IPAddresses: []net.IP{net.ParseIP(host)},
		NotAfter: time.Now().AddDate(1, 0, 0), IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err == nil {
		v.listener.certificate.Store(&tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key})
	}
	return err
}
