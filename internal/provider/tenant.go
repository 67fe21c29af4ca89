package provider

import (
	"context"
	"errors"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/f5"
	"github.com/slipway/slipway/internal/provider/wire"
)

// tenant is the cluster's part of a BIG-IP. Nodes add and remove their own members.
type tenant struct{ *lifecycleProvider }

func (t tenant) create(ctx context.Context, in wire.Tenant, preview bool) (wire.Tenant, error) {
	if preview {
		return in, nil
	}
	c, err := t.cluster(ctx)
	if err != nil {
		return in, err
	}
	return in, c.syncBalancer(ctx)
}

func (t tenant) diff(ctx context.Context, in, old wire.Tenant) (changes, error) {
	if in != old {
		return changes{"name": p.UpdateReplace}, nil
	}
	c, err := t.cluster(ctx)
	if err != nil {
		return nil, err
	}
	return c.balancerDrift(ctx, "name")
}

func (t tenant) update(ctx context.Context, in, _ wire.Tenant, preview bool) (wire.Tenant, error) {
	return t.create(ctx, in, preview)
}

func (t tenant) delete(ctx context.Context, old wire.Tenant) error {
	if t.isDeclared(wire.TenantType, old.Name) {
		return nil
	}
	endpoint := t.config.Cluster.Endpoint
	if endpoint.F5 == nil {
		p.GetLogger(ctx).Warningf("The stack no longer says how to reach the BIG-IP. Delete the tenant %s there.", old.Name)
		return nil
	}
	endpoint.F5 = new(*endpoint.F5)
	endpoint.F5.Tenant = old.Name
	client, err := f5.New(endpoint, t.identity.ID)
	if err != nil {
		return err
	}
	return client.Remove(ctx)
}

// checkTenant finds what stands against a new cluster's tenant, before any VM is made.
func checkTenant(ctx context.Context, endpoint spec.Endpoint, clusterID string) (problems spec.Problems) {
	if endpoint.Type != spec.EndpointF5 {
		return nil
	}
	client, err := f5.New(endpoint, clusterID)
	if err == nil {
		err = client.Check(ctx)
	}
	if more, ok := errors.AsType[spec.Problems](err); ok {
		problems = append(problems, more...)
	} else if one, ok := errors.AsType[spec.Problem](err); ok {
		problems = append(problems, one)
	} else if err != nil {
		problems.AddError("endpoint.f5.server", err)
	}
	return problems
}
