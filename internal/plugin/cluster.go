package plugin

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec"
)

func newCluster(ctx *pulumi.Context, name string, given property.Map, opts pulumi.ResourceOption) (pulumi.Resource, pulumi.Map, error) {
	var r reader
	args := &components.ClusterArgs{Document: r.document("", given, origin{})}
	if err := r.problems.Err(); err != nil {
		return nil, nil, err
	}
	cluster, err := components.NewCluster(ctx, name, args, opts)
	if err != nil {
		return nil, nil, err
	}
	var issuer pulumi.Input = pulumi.String(cluster.Foundation.ServiceAccountIssuer)
	if strings.Contains(cluster.Foundation.ServiceAccountIssuer, spec.Unknown) {
		issuer = pulumi.UnsafeUnknownOutput(nil)
	}
	return cluster, pulumi.Map{
		"kubeconfig":           cluster.Kubeconfig,
		"endpoint":             cluster.Endpoint.URL,
		"endpointBackends":     cluster.Endpoint.Backends,
		"nodes":                cluster.Nodes.Untyped(),
		"kubernetesVersion":    runningVersion(ctx, cluster),
		"certificateExpiry":    cluster.ControlPlane.CertificateExpiry,
		"iamRoles":             cluster.Foundation.IAMRoles,
		"serviceAccountIssuer": issuer,
	}, nil
}

// runningVersion stays unknown in an update that fails to upgrade the control plane, and goes on. A preview has it at
// once, so that a pool which takes it can be planned.
func runningVersion(ctx *pulumi.Context, cluster *components.Cluster) pulumi.Input {
	version := cluster.Foundation.Spec.KubernetesVersion
	switch {
	case version.IsZero():
		return pulumi.UnsafeUnknownOutput(nil)
	case ctx.DryRun():
		return pulumi.String(version.String())
	}
	return cluster.ControlPlane.Nodes.Untyped().ApplyT(func(any) string { return version.String() })
}
