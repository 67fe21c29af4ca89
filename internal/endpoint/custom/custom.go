// Package custom is the endpoint type custom: a balancer that a driver in the user's program declares.
package custom

import (
	"context"

	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/endpoint/base"
	"github.com/slipway/slipway/internal/endpoint/external"
)

// Type is an endpoint.Type. It is an external balancer, whose members the driver may let Slipway set.
type Type struct{ external.Type }

// Balancer is the driver's target groups or commands, if it has returned any.
func (Type) Balancer(ctx context.Context, access base.Access) (balancer.Balancer, error) {
	return access.FromDriver(ctx)
}
