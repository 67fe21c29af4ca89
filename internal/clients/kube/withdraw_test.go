package kube

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/base"
	"github.com/slipway/slipway/internal/endpoint/kubevip"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestReadmitLiftsOnlySlipwaysOwnCordon(t *testing.T) {
	for _, theirs := range []bool{false, true} {
		node := newNode(corev1.ConditionTrue)
		node.Spec.Unschedulable, node.Annotations = theirs, map[string]string{base.LeavingAnnotation: "true"}
		c, _ := newClient(node)
		// The second is a rerun's.
		for range 2 {
			must.Succeed(t, c.Cordon(t.Context(), nodeName))
		}
		if !storedNode(t, c).Spec.Unschedulable {
			t.Error("it was not cordoned")
		}
		must.Succeed(t, c.Readmit(t.Context(), nodeName))
		node = storedNode(t, c)
		if node.Spec.Unschedulable != theirs || len(node.Annotations) > 0 {
			t.Errorf("cordoned before: %t, and after: %t with %v", theirs, node.Spec.Unschedulable, node.Annotations)
		}
	}
}

// serveEndpoint answers each connection as the API server of the node that holder names at that moment.
func serveEndpoint(t *testing.T, c *Client, kind spec.EndpointType, holder func() string) {
	t.Helper()
	public, key, err := ed25519.GenerateKey(rand.Reader)
	must.Succeed(t, err)
	certificates := map[string]tls.Certificate{}
	c.roots = x509.NewCertPool()
	for _, node := range []string{nodeName, "successor", "third"} {
		template := &x509.Certificate{DNSNames: []string{node, "kubernetes"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
		der, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
		must.Succeed(t, err)
		parsed, err := x509.ParseCertificate(der)
		must.Succeed(t, err)
		c.roots.AddCert(parsed)
		certificates[node] = tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
	}
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		return &tls.Config{Certificates: []tls.Certificate{certificates[holder()]}}, nil
	}}
	server.StartTLS()
	t.Cleanup(server.Close)
	c.endpoint = spec.Endpoint{Type: kind, Host: "127.0.0.1", Port: server.Listener.Addr().(*net.TCPAddr).Port}
}

func TestKubeVIPsLeaseIsHandedOverOnlyByItsHolder(t *testing.T) {
	for before, want := range map[string]string{nodeName: "successor", "third": "third"} {
		c, _ := newClient(newNode(corev1.ConditionTrue), &coordinationv1.Lease{
			ObjectMeta: inSystem(kubevip.Lease), Spec: coordinationv1.LeaseSpec{HolderIdentity: &before},
		})
		holder := func() string {
			lease, err := c.api.CoordinationV1().Leases(metav1.NamespaceSystem).Get(t.Context(), kubevip.Lease, metav1.GetOptions{})
			if err != nil {
				return err.Error()
			}
			return *lease.Spec.HolderIdentity
		}
		serveEndpoint(t, c, spec.EndpointKubeVIP, holder)
		must.Succeed(t, c.Withdraw(t.Context(), nodeName, "successor"))
		if got := holder(); got != want {
			t.Errorf("the lease went from %s to %s, want %s", before, got, want)
		}
	}
}

// Removing the member of the node that has the address would leave clients with a dead API server.
func TestWithdrawFailsWhileTheNodeStillHasTheAddress(t *testing.T) {
	c, _ := newClient(newNode(corev1.ConditionTrue))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var probes atomic.Int32
	serveEndpoint(t, c, spec.EndpointKeepalived, func() string {
		if probes.Add(1) == 2 {
			cancel()
		}
		return nodeName
	})
	must.Fail(t, c.Withdraw(ctx, nodeName, "successor"), nodeName+" still holds 127.0.0.1")
	if !metav1.HasAnnotation(storedNode(t, c).ObjectMeta, base.LeavingAnnotation) {
		t.Error("keepalived was not told")
	}
}

func TestAnotherClusterAtTheEndpointIsNoAnswer(t *testing.T) {
	c, _ := newClient()
	serveEndpoint(t, c, spec.EndpointExternal, func() string { return nodeName })
	c.roots = x509.NewCertPool()
	_, err := c.Answering(t.Context())
	must.Fail(t, err, "does not answer", "certificate")
}
