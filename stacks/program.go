// Package stacks is Slipway's own Pulumi program: it reads one stack's configuration and composes the
// components. The stack files lie beside it.
package stacks

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/inputs"
)

// logicalName is in every URN. It is fixed, so that changing the cluster's name is refused, not obeyed.
const logicalName = "cluster"

// Run declares the stack's cluster and exports its outputs.
func Run(ctx *pulumi.Context) error {
	_, err := RunWith(ctx, components.ClusterArgs{})
	return err
}

// RunWith is Run for a program that reads the same stack files, and adds a driver, hooks or settings from other resources.
// The settings in args are laid over the stack's, and the stack may leave those out.
func RunWith(ctx *pulumi.Context, args components.ClusterArgs, opts ...pulumi.ResourceOption) (*components.Cluster, error) {
	stack, err := read(ctx)
	if err != nil {
		return nil, err
	}
	own := inputs.Collect(args)
	if len(own) == 0 {
		args.Spec, err = stack.load()
	} else {
		args.Document, err = stack.under(args.Document)
	}
	if err != nil {
		return nil, err
	}
	cluster, err := declare(ctx, args, opts...)
	return cluster, stack.Beneath(fieldsOf("", own)).LocateError(err)
}

func declare(ctx *pulumi.Context, args components.ClusterArgs, opts ...pulumi.ResourceOption) (*components.Cluster, error) {
	cluster, err := components.NewCluster(ctx, logicalName, &args, opts...)
	if err != nil {
		return nil, err
	}
	ctx.Export("kubeconfig", cluster.Kubeconfig)
	ctx.Export("endpoint", cluster.Endpoint.URL)
	ctx.Export("endpointBackends", cluster.Endpoint.Backends)
	ctx.Export("nodes", cluster.Nodes.Untyped())
	ctx.Export("certificateExpiry", cluster.ControlPlane.CertificateExpiry)
	if cluster.Foundation.Spec.IAM != nil {
		ctx.Export("iamRoles", cluster.Foundation.IAMRoles)
		ctx.Export("serviceAccountIssuer", pulumi.String(cluster.Foundation.ServiceAccountIssuer))
	}
	return cluster, nil
}
