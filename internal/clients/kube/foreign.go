package kube

import (
	"context"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/spec"
)

// askTimeout is short because every plan for a new cluster waits it out. The endpoint is asked again, for longer, before kubeadm init.
const askTimeout = 2 * time.Second

// AskEndpoint describes another cluster's API server if one answers at an endpoint, and otherwise returns "". authority is
// this cluster's CA, if it has one yet. Another server is sent only the start of a TLS handshake.
func AskEndpoint(ctx context.Context, endpoint spec.Endpoint, authority pki.Pair) string {
	if endpoint.Host == "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	_, err := (&Client{endpoint: endpoint, roots: authority.Pool()}).Answering(ctx)
	return authority.ForeignServerIn(err)
}
