package vcenter

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/soap"

	"github.com/slipway/slipway/internal/config/spec"
)

// newTransport accepts only what the trust names, if it names anything.
func newTransport(settings spec.VCenter) *soap.Client {
	trust := settings.Trust
	transport := soap.NewClient(&url.URL{Scheme: "https", Host: settings.Server, Path: vim25.Path},
		settings.Insecure && trust == spec.Trust{})
	if trust == (spec.Trust{}) {
		return transport
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(trust.CA))
	transport.DefaultTransport().TLSClientConfig.RootCAs = roots
	if digest := trust.Digest(); digest != nil {
		transport.SetThumbprint(settings.Server, strings.ReplaceAll(fmt.Sprintf("% X", digest), " ", ":"))
	}
	return transport
}

// certificateProblem explains an error that is a failure to verify the server's certificate. Retrying would not help.
func certificateProblem(err error) (spec.Problem, bool) {
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return spec.Problem{
			Field: spec.ServerField,
			Message: fmt.Sprintf("%v (the server shows the thumbprint %s)",
				failure, soap.ThumbprintSHA256(failure.UnverifiedCertificates[0])),
			Remedy: "give vCenter's CA as vcenter.ca, or compare that thumbprint with vCenter's own and give it as vcenter.thumbprint",
		}, true
	}
	// govmomi has no type for this one.
	return spec.Problem{
		Field: "vcenter.thumbprint", Message: "is not that of the certificate that the server shows",
		Remedy: "if the certificate has been renewed, give its thumbprint, or the CA as vcenter.ca",
	}, err != nil && strings.Contains(err.Error(), "thumbprint does not match")
}
