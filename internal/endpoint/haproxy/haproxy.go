// Package haproxy is the endpoint type haproxy: two VMs that run HAProxy, and hold the address with keepalived.
package haproxy

import (
	"context"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/endpoint/base"
	"github.com/slipway/slipway/internal/endpoint/keepalived"
)

// Type is an endpoint.Type.
type Type struct {
	base.Defaults
	Settings spec.Endpoint
}

// BalancerFiles hold no secret.
func (t Type) BalancerFiles(vm base.BalancerVM) ([]base.File, error) {
	config, err := render(t.Settings, vm.Backends)
	if err != nil {
		return nil, err
	}
	own := []base.File{
		{Path: ConfigFile, Mode: 0o644, Content: config},
		{Path: authorityFile, Mode: 0o644, Content: []byte(vm.Authority)},
	}
	election, err := keepalived.Files(t.Settings, vm.Name, vm.Address, []byte(check))
	return slices.Concat(own, election, []base.File{{Path: orderFile, Mode: 0o644, Content: []byte(order)}}), err
}

// Balancer is nil: the VMs list every address that a control plane may get.
func (Type) Balancer(context.Context, base.Access) (balancer.Balancer, error) { return nil, nil }

// AwaitOther waits until the round robin has chosen another control plane.
func (Type) AwaitOther(ctx context.Context, cluster base.Cluster, node string) error {
	return cluster.AwaitOther(ctx, node)
}

// ReadsNotices is true, since the health check is the only way to tell the VMs anything.
func (Type) ReadsNotices() bool { return true }

// Withdraw makes sure that the notice has taken effect.
func (Type) Withdraw(ctx context.Context, cluster base.Cluster, node, _ string) error {
	return cluster.AwaitAvoided(ctx, node)
}
