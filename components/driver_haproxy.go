package components

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/spec"
)

// haproxyDriver declares the balancers as a pool, so that they are planned, rolled and replaced like any other.
type haproxyDriver struct{ foundation *Foundation }

func (d haproxyDriver) Provision(ctx *pulumi.Context, name string, args *DriverArgs, opts ...pulumi.ResourceOption) (*Frontend, error) {
	pair := &pulumi.ResourceState{}
	if err := ctx.RegisterComponentResource("slipway:index:HAProxy", name, pair, opts...); err != nil {
		return nil, err
	}
	pool, _ := args.Spec.Pool(spec.BalancerPool)
	m := d.foundation.machines(ctx, pair, name+"."+pool.Name, pool)
	defer m.finish()
	if err := m.declareVMs(nil); err != nil {
		return nil, err
	}
	if err := m.declareNodes(); err != nil {
		return nil, err
	}
	return &Frontend{Resources: m.nodeResources()}, ctx.RegisterResourceOutputs(pair, pulumi.Map{})
}
