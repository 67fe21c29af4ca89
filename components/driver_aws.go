package components

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/endpoint/aws/awsinfra"
)

// awsDriver uses nothing that a program's own driver could not, except that it knows which resources state has.
type awsDriver struct {
	network awsinfra.Network
	// recorded is filled in when the provider is declared.
	recorded *awsinfra.Recorded
}

func (d *awsDriver) Inspect(ctx *pulumi.Context, args *DriverArgs) error {
	provider, err := args.AWSProvider()
	if err != nil {
		return err
	}
	d.network, err = awsinfra.Inspect(ctx, args.Spec, provider)
	return err
}

func (d *awsDriver) Provision(ctx *pulumi.Context, name string, args *DriverArgs, opts ...pulumi.ResourceOption) (*Frontend, error) {
	provider, err := args.AWSProvider()
	if err != nil {
		return nil, err
	}
	made, err := awsinfra.NewEndpoint(ctx, name, awsinfra.EndpointArgs{
		Cluster: args.Spec, ClusterID: args.ClusterID, Recorded: *d.recorded, Network: d.network, Protect: args.Protect,
	}, append(opts, pulumi.Provider(provider))...)
	if err != nil {
		return nil, err
	}
	served := &Frontend{Host: made.Host, PublicHost: made.PublicHost, Names: made.Names, Resources: made.Resources}
	for _, group := range made.TargetGroups {
		served.TargetGroups = append(served.TargetGroups, TargetGroup{ARN: group.ARN, Pool: group.Pool, API: group.API, OutsideVPC: group.OutsideVPC})
	}
	return served, nil
}
