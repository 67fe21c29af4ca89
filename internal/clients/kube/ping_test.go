package kube

import (
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/bootstrap/pki/pkitest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestAnExpiredServerStillTellsItsClockAndAForeignOneDoesNot(t *testing.T) {
	identity, err := pki.NewIdentity(time.Now().Add(-48 * time.Hour))
	must.Succeed(t, err)
	expired := time.Now().Add(-time.Hour).Truncate(time.Second)
	clock := time.Date(2031, 2, 3, 4, 5, 6, 0, time.UTC)
	greet := func(authority pki.Pair) (now, expiry time.Time, err error) {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Date", clock.Format(http.TimeFormat))
		}))
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.TLS = &tls.Config{Certificates: []tls.Certificate{pkitest.Server(t, authority, "kubernetes", expired)}}
		server.StartTLS()
		defer server.Close()
		client, err := New(spec.Endpoint{Host: "127.0.0.1", Port: server.Listener.Addr().(*net.TCPAddr).Port}, identity)
		must.Succeed(t, err)
		return client.Ping(t.Context(), netip.Addr{})
	}
	if now, expiry, err := greet(identity.Kubernetes); err != nil || !now.Equal(clock) || !expiry.Equal(expired) {
		t.Errorf("got %s, %s and %v", now, expiry, err)
	}
	_, _, err = greet(identity.Etcd)
	must.Fail(t, err, "unknown authority")
}
