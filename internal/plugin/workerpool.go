package plugin

import (
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
)

func newWorkerPool(ctx *pulumi.Context, name string, given property.Map, opts pulumi.ResourceOption) (pulumi.Resource, pulumi.Map, error) {
	var r reader
	args := &components.WorkerPoolArgs{
		Name:       r.name(given, "name"),
		Pool:       r.name(given, "pool"),
		Kubeconfig: r.secretText(given, "kubeconfig"),
		Cluster:    &components.ClusterArgs{Document: r.block(given, "cluster")},
		Document:   r.document("", given.Delete("name", "pool", "kubeconfig", "cluster"), origin{}),
	}
	if err := r.problems.Err(); err != nil {
		return nil, nil, err
	}
	pool, err := components.NewWorkerPool(ctx, name, args, opts)
	if err != nil {
		return nil, nil, err
	}
	return pool, pulumi.Map{"nodes": pool.Nodes.Untyped()}, nil
}
