package kube

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/netip"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/slipway/slipway/internal/plan/machine"
)

// A kubelet's user and group.
const (
	nodeUserPrefix = "system:node:"
	nodeGroup      = "system:nodes"
)

// ServingRequests lists the open requests that kubelets have made for serving certificates of their own. It makes one attempt.
func (c *Client) ServingRequests(ctx context.Context) (requests []machine.ServingRequest, err error) {
	list, err := c.api.CertificatesV1().CertificateSigningRequests().List(ctx, metav1.ListOptions{
		FieldSelector: fields.OneTermEqualSelector("spec.signerName", certificatesv1.KubeletServingSignerName).String(),
	})
	if err != nil {
		return nil, err
	}
	for _, item := range list.Items {
		if request, valid := readServingRequest(item); valid && len(item.Status.Conditions) == 0 {
			requests = append(requests, request)
		}
	}
	return requests, nil
}

// readServingRequest accepts only a request that a node has made for its own name. Kubernetes' signer checks the
// usages, and that there are no other kinds of name.
func readServingRequest(item certificatesv1.CertificateSigningRequest) (request machine.ServingRequest, valid bool) {
	node, byNode := strings.CutPrefix(item.Spec.Username, nodeUserPrefix)
	block, _ := pem.Decode(item.Spec.Request)
	if !byNode || block == nil || item.Spec.SignerName != certificatesv1.KubeletServingSignerName ||
		!slices.Contains(item.Spec.Groups, nodeGroup) {
		return request, false
	}
	parsed, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil || parsed.Subject.CommonName != item.Spec.Username ||
		slices.ContainsFunc(parsed.DNSNames, func(name string) bool { return name != node }) {
		return request, false
	}
	return machine.ServingRequest{ID: item.Name, Node: node, Addresses: addressesOf(parsed.IPAddresses)}, true
}

func addressesOf(ips []net.IP) (addresses []netip.Addr) {
	for _, ip := range ips {
		address, _ := netip.AddrFromSlice(ip)
		addresses = append(addresses, address.Unmap())
	}
	return addresses
}

// Approve has the controller manager sign a request.
func (c *Client) Approve(ctx context.Context, request machine.ServingRequest) error {
	requests := c.api.CertificatesV1().CertificateSigningRequests()
	return retry(ctx, "approving the certificate of "+request.Node, func(ctx context.Context) error {
		item, err := requests.Get(ctx, request.ID, metav1.GetOptions{})
		if err != nil || len(item.Status.Conditions) > 0 {
			return ignoreNotFound(err)
		}
		// Another request may have taken this name since it was checked.
		if now, valid := readServingRequest(*item); !valid || now.Node != request.Node || !slices.Equal(now.Addresses, request.Addresses) {
			return nil
		}
		item.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{{
			Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue,
			Reason: "SlipwayApproved", Message: "The name and addresses are those of the node's VM.",
		}}
		_, err = requests.UpdateApproval(ctx, item.Name, item, metav1.UpdateOptions{})
		return err
	})
}
