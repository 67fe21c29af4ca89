// Package disabled is the endpoint type disabled: something else runs the control plane, and serves its address.
package disabled

import (
	"context"
	"fmt"

	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/endpoint/base"
)

// Type is an endpoint.Type.
type Type struct{ base.Defaults }

// Balancer is nil: the endpoint is not Slipway's.
func (Type) Balancer(context.Context, base.Access) (balancer.Balancer, error) { return nil, nil }

// AwaitOther does not wait: Withdraw refuses anyway.
func (Type) AwaitOther(context.Context, base.Cluster, string) error { return nil }

// Withdraw refuses, since no control plane may stop while clients may still reach it.
func (Type) Withdraw(_ context.Context, _ base.Cluster, node, _ string) error {
	return fmt.Errorf("%s cannot be taken out of an endpoint that Slipway does not manage; check endpoint.type", node)
}
