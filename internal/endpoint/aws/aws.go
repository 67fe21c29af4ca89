// Package aws is the endpoint type aws: Network Load Balancers. Package awsinfra declares them, and package nlb sets their targets.
package aws

import (
	"context"

	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/endpoint/base"
)

// Type is an endpoint.Type.
type Type struct{ base.Defaults }

// Balancer is the target groups that the driver has declared.
func (Type) Balancer(ctx context.Context, access base.Access) (balancer.Balancer, error) {
	return access.FromDriver(ctx)
}

// AwaitOther does not wait: the Balancer asks AWS whether another target is healthy.
func (Type) AwaitOther(context.Context, base.Cluster, string) error { return nil }

// Withdraw makes sure that the target's deregistration has taken effect.
func (Type) Withdraw(ctx context.Context, cluster base.Cluster, node, _ string) error {
	return cluster.AwaitAvoided(ctx, node)
}
