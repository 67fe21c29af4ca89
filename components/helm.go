package components

import (
	helm "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

func (c *ControlPlane) releaseArgs(release string, chart Chart) *helm.ReleaseArgs {
	args := &helm.ReleaseArgs{
		Name:            pulumi.String(release),
		Namespace:       pulumi.String(chart.Namespace),
		CreateNamespace: pulumi.Bool(true),
		Chart:           pulumi.String(chart.Name),
		Values:          pulumi.ToMap(chart.Values),
	}
	if chart.Version != "" {
		args.Version = pulumi.String(chart.Version)
	}
	if chart.Repository != "" {
		args.RepositoryOpts = helm.RepositoryOptsArgs{Repo: pulumi.String(chart.Repository)}
	}
	if c.foundation.secretValues {
		args.Values = pulumi.ToSecret(args.Values).(pulumi.MapOutput)
	}
	return args
}

func (c *ControlPlane) install(ctx *pulumi.Context, name string, args *helm.ReleaseArgs, opts ...pulumi.ResourceOption) (*helm.Release, error) {
	return helm.NewRelease(ctx, name, args, append(opts, pulumi.Provider(c.Provider), pulumi.DeletedWith(c.foundation.anchor))...)
}
