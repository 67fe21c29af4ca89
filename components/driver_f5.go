package components

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/provider/wire"
)

// f5Driver declares the tenant, which is a resource of Slipway's own provider.
type f5Driver struct{ provider pulumi.ProviderResource }

func (d f5Driver) Provision(ctx *pulumi.Context, name string, args *DriverArgs, opts ...pulumi.ResourceOption) (*Frontend, error) {
	tenant := &bareResource{}
	err := ctx.RegisterResource(wire.TenantType, name, pulumi.Map{"name": pulumi.String(args.Spec.Endpoint.F5.Tenant)}, tenant,
		append(opts, pulumi.Provider(d.provider), args.Protect)...)
	return &Frontend{Resources: []pulumi.Resource{tenant}}, err
}
