package kube

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509/pkix"
	"net"
	"net/netip"
	"slices"
	"testing"

	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"github.com/slipway/slipway/internal/testutil/must"
)

func TestOnlyANodesRequestForItsOwnNameIsListed(t *testing.T) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must.Succeed(t, err)
	request := func(id, user, subject string, names ...string) *certificatesv1.CertificateSigningRequest {
		encoded, err := cert.MakeCSR(key, &pkix.Name{CommonName: subject}, names, []net.IP{net.ParseIP("10.20.0.21")})
		must.Succeed(t, err)
		return &certificatesv1.CertificateSigningRequest{
			ObjectMeta: metav1.ObjectMeta{Name: id},
			Spec: certificatesv1.CertificateSigningRequestSpec{
				Request: encoded, SignerName: certificatesv1.KubeletServingSignerName, Username: user, Groups: []string{nodeGroup},
			},
		}
	}
	const own = nodeUserPrefix + nodeName
	c, _ := newClient(
		request("plain", own, own, nodeName),
		request("for the API's name", own, own, nodeName, "kubernetes"),
		request("by another node", nodeUserPrefix+"other", own, nodeName),
		request("by a person", "mallory", own, nodeName),
	)
	requests, err := c.ServingRequests(t.Context())
	must.Succeed(t, err)
	if len(requests) != 1 || requests[0].ID != "plain" ||
		!slices.Equal(requests[0].Addresses, []netip.Addr{netip.MustParseAddr("10.20.0.21")}) {
		t.Fatalf("got %v", requests)
	}
	must.Succeed(t, c.Approve(t.Context(), requests[0]))
	requests, err = c.ServingRequests(t.Context())
	if err != nil || len(requests) > 0 {
		t.Errorf("after the approval, got %v, %v", requests, err)
	}
}
