package kube

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/netip"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
)

// Ping returns the clock of one of this cluster's API servers, and when its certificate expires. The zero
// address means the endpoint. It sends no credential, and makes one attempt.
func (c *Client) Ping(ctx context.Context, address netip.Addr) (now, expiry time.Time, err error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	server := c.endpoint.URL()
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: c.roots, MinVersion: tls.VersionTLS12}}
	if address.IsValid() {
		server = spec.Endpoint{Host: address.String(), Port: spec.APIServerPort}.URL()
	} else {
		transport.Proxy = http.ProxyFromEnvironment
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server+"/livez/ping", nil)
	if err != nil {
		return now, expiry, err
	}
	response, err := transport.RoundTrip(request)
	// Either the certificate has expired or this machine's clock is wrong. The server's clock tells which.
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		transport.TLSClientConfig = transport.TLSClientConfig.Clone()
		transport.TLSClientConfig.Time = func() time.Time {
			return invalid.Cert.NotBefore.Add(invalid.Cert.NotAfter.Sub(invalid.Cert.NotBefore) / 2)
		}
		response, err = transport.RoundTrip(request)
	}
	if err != nil {
		return now, expiry, err
	}
	now, err = http.ParseTime(response.Header.Get("Date"))
	return now, response.TLS.PeerCertificates[0].NotAfter, errors.Join(err, response.Body.Close())
}
