// Package external is the endpoint type external: a balancer that the user runs.
package external

import (
	"context"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/endpoint/base"
)

// Type is an endpoint.Type.
type Type struct {
	base.Defaults
	Settings spec.Endpoint
}

// Balancer is nil: the user lists every address that a control plane may get.
func (Type) Balancer(context.Context, base.Access) (balancer.Balancer, error) { return nil, nil }

// AwaitOther does not wait: the balancer may send one client to one server for ever, so asking it would show nothing.
func (Type) AwaitOther(context.Context, base.Cluster, string) error { return nil }

// ReadsNotices is true if the user has said how long the balancer takes to read one.
func (t Type) ReadsNotices() bool { return t.Settings.WithdrawDelay > 0 }

// Withdraw gives the balancer that time.
func (t Type) Withdraw(ctx context.Context, _ base.Cluster, _, _ string) error {
	return wait.Pause(ctx, t.Settings.WithdrawDelay.Std())
}
