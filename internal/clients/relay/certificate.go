package relay

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"time"
)

var loopback = net.IPv4(127, 0, 0, 1)

// loopbackCertificate is self-signed, with a key that never leaves this process. So whatever listens on the port
// later is sent no request.
func loopbackCertificate() (certificate tls.Certificate, authority []byte, err error) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return certificate, nil, err
	}
	now := time.Now()
	template := &x509.Certificate{IPAddresses: []net.IP{loopback}, NotBefore: now.AddDate(0, 0, -1), NotAfter: now.AddDate(1, 0, 0)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	certificate = tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}
	authority = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	return certificate, authority, err
}
