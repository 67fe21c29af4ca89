package kube

import (
	"context"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/spec"
)

// askTimeout is short because every plan for a new cluster sits it out. The founder asks again, for longer.
const askTimeout = 2 * time.Second

// AskEndpoint describes the API server of another cluster that answers at an endpoint, and is empty if none does. The
// authority is the cluster's own, if it has one yet. A stranger is sent nothing but the start of a handshake.
func AskEndpoint(ctx context.Context, endpoint spec.Endpoint, authority pki.Pair) string {
	if endpoint.Host == "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	_, err := (&Client{endpoint: endpoint, roots: authority.Pool()}).Answering(ctx)
	return authority.StrangerIn(err)
}
