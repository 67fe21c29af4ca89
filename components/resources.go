package components

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/provider/wire"
)

// These are the lifecycle provider's resources, with those outputs of package wire that the components use.

type providerResource struct{ pulumi.ProviderResourceState }

type identityResource struct {
	pulumi.CustomResourceState
	ClusterID        pulumi.StringOutput `pulumi:"clusterId"`
	Identity         pulumi.StringOutput `pulumi:"identity"`
	Kubeconfig       pulumi.StringOutput `pulumi:"kubeconfig"`
	KubeconfigExpiry pulumi.StringOutput `pulumi:"kubeconfigExpiry"`
	AuthorityExpiry  pulumi.StringOutput `pulumi:"authorityExpiry"`
}

type machinePlanResource struct {
	pulumi.CustomResourceState
	Plan  pulumi.MapOutput `pulumi:"plan"`
	Sites pulumi.MapOutput `pulumi:"sites"`
}

type machineResource struct {
	pulumi.CustomResourceState
	Prepared pulumi.StringOutput `pulumi:"prepared"`
	Template pulumi.StringOutput `pulumi:"template"`
}

type apiEndpointResource struct {
	pulumi.CustomResourceState
	URL    pulumi.StringOutput `pulumi:"url"`
	Server pulumi.StringOutput `pulumi:"server"`
}

type clusterInitResource struct {
	pulumi.CustomResourceState
	Server pulumi.StringOutput `pulumi:"server"`
}

type nodeResource struct {
	pulumi.CustomResourceState
	Name              pulumi.StringOutput `pulumi:"name"`
	Address           pulumi.StringOutput `pulumi:"address"`
	ProviderID        pulumi.StringOutput `pulumi:"providerId"`
	CertificateExpiry pulumi.StringOutput `pulumi:"certificateExpiry"`
}

type bareResource struct{ pulumi.CustomResourceState }

// propertiesOf turns a value of package wire into a resource's inputs.
func propertiesOf[T any](value T) (pulumi.Map, error) {
	fields, err := wire.Convert[map[string]any](value)
	return pulumi.ToMap(fields), err
}

// derive computes an input of a generated SDK, whose output type O must be the one registered for T.
func derive[O pulumi.Output, From, T any](from pulumix.Output[From], compute func(From) T) O {
	return pulumix.Apply(from, compute).Untyped().(O)
}

// register declares one of the provider's resources, with an alias if the first release stored it under another type.
func register(ctx *pulumi.Context, kind, name string, inputs pulumi.Map, resource pulumi.Resource, opts ...pulumi.ResourceOption) error {
	if former, renamed := wire.FormerTypes[kind]; renamed {
		opts = append(slices.Clip(opts), pulumi.Aliases([]pulumi.Alias{{Type: pulumi.String(former)}}))
	}
	return ctx.RegisterResource(kind, name, inputs, resource, opts...)
}
