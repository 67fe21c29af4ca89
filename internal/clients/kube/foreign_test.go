package kube

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

// expiredServer shows a certificate that an authority has signed, so that no client accepts it.
func expiredServer(t *testing.T, authority pki.Pair, names ...string) spec.Endpoint {
	t.Helper()
	signer, err := authority.TLS()
	must.Succeed(t, err)
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{DNSNames: names, NotAfter: time.Now().Add(-time.Hour)},
		signer.Leaf, signer.Leaf.PublicKey, signer.PrivateKey)
	must.Succeed(t, err)
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: signer.PrivateKey}}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return spec.Endpoint{Host: "127.0.0.1", Port: server.Listener.Addr().(*net.TCPAddr).Port}
}

func TestOnlyAnotherClustersAPIServerIsForeign(t *testing.T) {
	identity, err := pki.NewIdentity(time.Now())
	must.Succeed(t, err)
	ours, theirs := identity.Kubernetes, identity.Etcd
	apiServer := []string{"shop-cp-0-g1", "kubernetes", "kubernetes.default", "kubernetes.default.svc"}
	const foreign = `another cluster's API server, whose certificate is for "shop-cp-0-g1"`
	for name, test := range map[string]struct {
		endpoint spec.Endpoint
		own      pki.Pair
		want     string
	}{
		"another cluster":            {expiredServer(t, theirs, apiServer...), ours, foreign},
		"before there is a CA":       {expiredServer(t, theirs, apiServer...), pki.Pair{}, foreign},
		"the cluster's own, expired": {expiredServer(t, ours, apiServer...), ours, ""},
		"a balancer's or a proxy's":  {expiredServer(t, theirs, "lb.example.test"), ours, ""},
		"no endpoint yet":            {spec.Endpoint{}, ours, ""},
	} {
		if got := AskEndpoint(t.Context(), test.endpoint, test.own); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
