package provider

import (
	"context"
	"errors"

	p "github.com/pulumi/pulumi-go-provider"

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
	err := f5.RemoveTenant(ctx, t.config.Cluster.Endpoint, t.identity.ID, old.Name)
	if errors.Is(err, f5.ErrNoSettings) {
		p.GetLogger(ctx).Warningf("The stack no longer says how to reach the BIG-IP. Delete the tenant %s there.", old.Name)
		return nil
	}
	return err
}
