package tests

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

// siteAddress is the lab's own on the nodes' network, where a test can play a server of the site.
const siteAddress = "10.20.0.5"

type siteServer struct {
	*httptest.Server
	// authority is its certificate in PEM, which no other server has.
	authority string
}

func listen(t *testing.T, handler http.Handler) *httptest.Server {
	listener, err := net.Listen("tcp", siteAddress+":0")
	must.Succeed(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0), ReadHeaderTimeout: time.Minute}}
	t.Cleanup(server.Close)
	return server
}

func serveTLS(t *testing.T, handler http.Handler) siteServer {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must.Succeed(t, err)
	template := &x509.Certificate{
		IPAddresses: []net.IP{net.ParseIP(siteAddress)}, NotAfter: time.Now().Add(24 * time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = rand.Text()
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must.Succeed(t, err)
	server := listen(t, handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	server.StartTLS()
	return siteServer{server, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))}
}
