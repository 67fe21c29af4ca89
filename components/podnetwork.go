package components

import (
	helm "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/cni"
)

func (c *ControlPlane) install(ctx *pulumi.Context, name string, network cni.Release) (*helm.Release, error) {
	args := &helm.ReleaseArgs{
		Name:            pulumi.String(network.Name),
		Namespace:       pulumi.String(network.Namespace),
		CreateNamespace: pulumi.Bool(true),
		Chart:           pulumi.String(network.Chart.Name),
		Values:          pulumi.ToMap(network.Values),
		// Its pods may need more nodes, and those wait for it. Each node waits to be Ready instead.
		SkipAwait: pulumi.Bool(true),
	}
	if network.Version != "" {
		args.Version = pulumi.String(network.Version)
	}
	if network.Repository != "" {
		args.RepositoryOpts = helm.RepositoryOptsArgs{Repo: pulumi.String(network.Repository)}
	}
	if c.foundation.secretValues {
		args.Values = pulumi.ToSecret(args.Values).(pulumi.MapOutput)
	}
	return helm.NewRelease(ctx, name, args, pulumi.Parent(c), pulumi.Provider(c.Provider), pulumi.DeletedWith(c.foundation.anchor))
}
