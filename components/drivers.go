package components

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/aws/awsinfra"
	"github.com/slipway/slipway/internal/provider/wire"
)

// builtInDrivers lacks the types that are served by bareDriver.
var builtInDrivers = map[EndpointType]EndpointDriver{
	EndpointHAProxy: haproxyDriver{},
	EndpointAWS:     awsDriver{},
	EndpointF5:      f5Driver{},
}

// chooseDriver takes the program's own for the type custom, and for no other.
func chooseDriver(endpoint EndpointType, own EndpointDriver) (driver EndpointDriver, problems Problems) {
	switch {
	case endpoint == EndpointCustom && own == nil:
		problems.Add("endpoint.type", "is custom, but the program has no driver for it", "set ClusterArgs.Driver in a program of your own, or choose another type")
	case endpoint == EndpointCustom:
		return own, nil
	case own != nil:
		problems.Add("endpoint.type", "is not custom, so ClusterArgs.Driver would not be used", "set it to custom")
	}
	if driver, ok := builtInDrivers[endpoint]; ok {
		return driver, problems
	}
	return bareDriver{}, problems
}

// bareDriver has nothing to declare: the address is held by the control plane's own nodes, or by somebody else.
type bareDriver struct{}

func (bareDriver) Provision(*pulumi.Context, string, *DriverArgs, ...pulumi.ResourceOption) (*Frontend, error) {
	return &Frontend{}, nil
}

// haproxyDriver declares the balancers as a pool, so that they are planned, rolled and mended like any other.
type haproxyDriver struct{}

func (haproxyDriver) Provision(ctx *pulumi.Context, name string, args *DriverArgs, opts ...pulumi.ResourceOption) (*Frontend, error) {
	pair := &pulumi.ResourceState{}
	if err := ctx.RegisterComponentResource("slipway:index:HAProxy", name, pair, opts...); err != nil {
		return nil, err
	}
	pool, _ := args.Spec.Pool(spec.BalancerPool)
	m := args.foundation.machines(ctx, pair, name+"."+pool.Name, pool)
	defer m.finish()
	if err := m.declareVMs(nil); err != nil {
		return nil, err
	}
	if err := m.declareNodes(); err != nil {
		return nil, err
	}
	return &Frontend{Resources: m.nodeResources()}, ctx.RegisterResourceOutputs(pair, pulumi.Map{})
}

type f5Driver struct{}

func (f5Driver) Provision(ctx *pulumi.Context, name string, args *DriverArgs, opts ...pulumi.ResourceOption) (*Frontend, error) {
	tenant := &bareResource{}
	err := ctx.RegisterResource(wire.TenantType, name, pulumi.Map{"name": pulumi.String(args.Spec.Endpoint.F5.Tenant)}, tenant,
		append(opts, pulumi.Provider(args.foundation.lifecycle), args.Protect)...)
	return &Frontend{Resources: []pulumi.Resource{tenant}}, err
}

type awsDriver struct{}

func (awsDriver) Provision(ctx *pulumi.Context, name string, args *DriverArgs, opts ...pulumi.ResourceOption) (*Frontend, error) {
	f := args.foundation
	made, err := awsinfra.NewEndpoint(ctx, name, awsinfra.EndpointArgs{
		Cluster: args.Spec, ClusterID: args.ClusterID, Network: f.awsNetwork, Protect: args.Protect,
	}, append(opts, pulumi.Provider(f.aws))...)
	if err != nil {
		return nil, err
	}
	apiAddress := &Frontend{Host: made.Host, PublicHost: made.PublicHost, Names: made.Names, Resources: made.Resources}
	for _, group := range made.TargetGroups {
		apiAddress.TargetGroups = append(apiAddress.TargetGroups, TargetGroup{ARN: group.ARN, Pool: group.Pool, API: group.API, OutsideVPC: group.OutsideVPC})
	}
	return apiAddress, nil
}
