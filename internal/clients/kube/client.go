// Package kube does Slipway's work inside a cluster, through its API alone.
package kube

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
)

const (
	requestTimeout = 15 * time.Second
	probeTimeout   = 5 * time.Second
	// Patience carries a request over a move of the endpoint or an election in etcd.
	Patience = 2 * time.Minute
	// credentialLife outlasts any update. The key never leaves this process.
	credentialLife = 7 * 24 * time.Hour
)

// Client is safe for concurrent use.
type Client struct {
	api      kubernetes.Interface
	config   *rest.Config
	endpoint spec.Endpoint
	roots    *x509.CertPool
	// owner is the cluster's ID.
	owner string
	// hangUp closes the connections that are idle.
	hangUp func()
}

// New returns a client with a certificate of its own, so it works when the kubeconfig's has expired.
func New(endpoint spec.Endpoint, identity pki.Identity) (*Client, error) {
	user, err := identity.Kubernetes.IssueClient("slipway", "system:masters", time.Now(), credentialLife)
	if err != nil {
		return nil, err
	}
	return connect(endpoint, identity.ID, &rest.Config{Host: endpoint.URL(), TLSClientConfig: rest.TLSClientConfig{
		CAData: []byte(identity.Kubernetes.Certificate), CertData: []byte(user.Certificate), KeyData: []byte(user.Key),
	}})
}

func connect(endpoint spec.Endpoint, owner string, config *rest.Config) (*Client, error) {
	config.UserAgent, config.Timeout, config.QPS, config.Burst = "slipway", requestTimeout, 100, 200
	config.WarningHandler = rest.NoWarnings{}
	// HTTP/2 would go on sending to an API server that has lost the virtual address or its etcd member.
	config.NextProtos = []string{"http/1.1"}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	api, err := kubernetes.NewForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	return &Client{
		api: api, config: config, endpoint: endpoint, owner: owner, roots: pki.Pair{Certificate: string(config.CAData)}.Pool(),
		hangUp: func() { utilnet.CloseIdleConnectionsFor(client.Transport) },
	}, nil
}

// retry repeats an idempotent request until it succeeds or is itself at fault.
func retry(ctx context.Context, doing string, request func(context.Context) error) error {
	err := wait.For(ctx, Patience, func(ctx context.Context) error {
		err := request(ctx)
		if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || IsEtcdFull(err) {
			return wait.Final(err)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("%s: %w", doing, err)
	}
	return nil
}

// IsEtcdFull recognises a write that etcd has refused at its quota. The API server passes on only the text.
func IsEtcdFull(err error) bool {
	return err != nil && strings.Contains(err.Error(), "database space exceeded")
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// Answering returns the names in the certificate of the API server that a new connection reaches, among
// them its node's. It fails unless that server is this cluster's.
func (c *Client) Answering(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.endpoint.URL()+"/livez/ping", nil)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy:             http.ProxyFromEnvironment,
		DisableKeepAlives: true,
		TLSClientConfig:   &tls.Config{RootCAs: c.roots, MinVersion: tls.VersionTLS12},
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("the API does not answer at %s: %w", c.endpoint.URL(), err)
	}
	return response.TLS.PeerCertificates[0].DNSNames, response.Body.Close()
}

// CertificateExpiry reads the date from the certificate that a node's API server presents.
func (c *Client) CertificateExpiry(ctx context.Context, node string) (expiry time.Time, err error) {
	err = retry(ctx, "reading the certificate of "+node, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		tunnel, err := c.DialPod(ctx, "kube-apiserver-"+node, spec.APIServerPort)
		if err != nil {
			return err
		}
		secured := tls.Client(tunnel, &tls.Config{RootCAs: c.roots, ServerName: "kubernetes", MinVersion: tls.VersionTLS12})
		err = secured.HandshakeContext(ctx)
		if err == nil {
			expiry = secured.ConnectionState().PeerCertificates[0].NotAfter
		}
		return errors.Join(err, tunnel.Close())
	})
	return expiry, err
}
