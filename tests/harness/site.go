package harness

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testutil/must"
)

// SiteAddress is the lab's own on the nodes' network, where a test can play a server of the site.
const SiteAddress = "10.20.0.5"

// SiteServer is an HTTPS server at [SiteAddress].
type SiteServer struct {
	*httptest.Server
	// Authority is its certificate in PEM, which no other server has.
	Authority string
}

// Listen returns a server at [SiteAddress] that has not been started.
func Listen(t *testing.T, handler http.Handler) *httptest.Server {
	listener, err := net.Listen("tcp", SiteAddress+":0")
	must.Succeed(t, err)
	server := &httptest.Server{
		Listener: listener, Config: &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0), ReadHeaderTimeout: time.Minute},
	}
	t.Cleanup(server.Close)
	return server
}

// ServeTLS starts a server with a new self-signed certificate.
func ServeTLS(t *testing.T, handler http.Handler) SiteServer {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must.Succeed(t, err)
	template := &x509.Certificate{
		IPAddresses: []net.IP{net.ParseIP(SiteAddress)}, NotAfter: time.Now().Add(24 * time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = rand.Text()
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must.Succeed(t, err)
	server := Listen(t, handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	server.StartTLS()
	return SiteServer{server, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))}
}

// Balance forwards each connection to the backend that choose gives, once.
func Balance(t *testing.T, address string, choose func() string) {
	listener, err := net.Listen("tcp", address)
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, listener.Close()) })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go forward(client, choose())
		}
	}()
}

func forward(client net.Conn, backend string) {
	defer func() { _ = client.Close() }()
	server, err := net.DialTimeout("tcp", backend, time.Second)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}
