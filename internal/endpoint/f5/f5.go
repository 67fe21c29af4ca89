// Package f5 is the endpoint type f5: a BIG-IP serves the API, from one AS3 tenant that is the cluster's alone.
package f5

import (
	"context"
	"errors"
	"os"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/endpoint/base"
)

// Type is an endpoint.Type.
type Type struct {
	base.Defaults
	Settings spec.Endpoint
}

// Preflight finds what stands against the cluster's tenant.
func (t Type) Preflight(ctx context.Context, clusterID string) (problems spec.Problems) {
	client, err := New(t.Settings, clusterID)
	if err == nil {
		err = client.Check(ctx)
	}
	if several, ok := errors.AsType[spec.Problems](err); ok {
		return several
	}
	if one, ok := errors.AsType[spec.Problem](err); ok {
		return spec.Problems{one}
	}
	if err != nil {
		problems.AddError("endpoint.f5.server", err)
	}
	return problems
}

// UnsetVariables looks for the BIG-IP's account.
func (t Type) UnsetVariables() (unset []string) {
	bigIP := t.Settings.F5
	if bigIP != nil && bigIP.User == "" && os.Getenv(UserVariable) == "" {
		unset = append(unset, UserVariable)
	}
	if bigIP != nil && bigIP.Password == "" && os.Getenv(PasswordVariable) == "" {
		unset = append(unset, PasswordVariable)
	}
	return unset
}

// Balancer sets the members of the tenant's pool.
func (t Type) Balancer(_ context.Context, access base.Access) (balancer.Balancer, error) {
	client, err := New(t.Settings, access.ClusterID)
	if err != nil {
		return nil, err
	}
	return client, nil
}

// AwaitOther waits until the round robin has chosen another control plane.
func (Type) AwaitOther(ctx context.Context, cluster base.Cluster, node string) error {
	return cluster.AwaitOther(ctx, node)
}

// Withdraw makes sure that the member's removal has taken effect.
func (Type) Withdraw(ctx context.Context, cluster base.Cluster, node, _ string) error {
	return cluster.AwaitAvoided(ctx, node)
}

// ErrNoSettings says that the endpoint's settings name no BIG-IP.
var ErrNoSettings = errors.New("the stack no longer says how to reach the BIG-IP")

// RemoveTenant deletes a tenant of the cluster's, which need not be the one that the settings name.
func RemoveTenant(ctx context.Context, settings spec.Endpoint, clusterID, tenant string) error {
	if settings.F5 == nil {
		return ErrNoSettings
	}
	settings.F5 = new(*settings.F5)
	settings.F5.Tenant = tenant
	client, err := New(settings, clusterID)
	if err != nil {
		return err
	}
	return client.Remove(ctx)
}
