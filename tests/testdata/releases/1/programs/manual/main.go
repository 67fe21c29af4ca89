// Command manual runs the Go blocks of the first release's manual in the lab. The stack by-hand composes the
// components itself, and any other calls NewCluster. It must compile against that release too.
package main

import (
	"net/netip"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		spec, err := labSpec(ctx.Stack())
		if err != nil {
			return err
		}
		if ctx.Stack() == "by-hand" {
			return byHand(ctx, spec)
		}
		return whole(ctx, spec)
	})
}

func labSpec(name string) (components.Spec, error) {
	addresses, err := components.ParseRange("10.20.0.20-10.20.0.49")
	one := components.Machines{Replicas: new(1)}
	return components.Spec{
		Name:              name,
		KubernetesVersion: components.Version{Major: 1, Minor: 34, Patch: 3},
		Placement:         components.Placement{Datacenter: "North Lab", Cluster: "Rack A", Datastore: "vsan-1"},
		Image:             components.Image{Template: "debian-kube-v1.34.3"},
		Network: components.Network{
			Name:      "apps-seg",
			Subnet:    netip.MustParsePrefix("10.20.0.0/24"),
			Gateway:   netip.MustParseAddr("10.20.0.1"),
			Addresses: []components.Range{addresses},
		},
		Endpoint:     components.EndpointSpec{Type: components.EndpointKeepalived, Host: "10.20.0.10"},
		ControlPlane: components.ControlPlaneSpec{Machines: one},
		WorkerPools:  map[string]components.WorkerPoolSpec{"general": {Machines: one}},
		CNI:          components.CNI{Type: components.CNIFlannel},
	}, err
}

func whole(ctx *pulumi.Context, spec components.Spec) error {
	args := &components.ClusterArgs{Spec: spec}
	addHook(args, &corev1.ResourceQuotaArgs{Spec: corev1.ResourceQuotaSpecArgs{Hard: pulumi.StringMap{"services": pulumi.String("10")}}})
	cluster, err := components.NewCluster(ctx, "main", args)
	if err != nil {
		return err
	}
	ctx.Export("kubeconfig", cluster.Kubeconfig)
	return addNamespace(ctx, cluster)
}

func byHand(ctx *pulumi.Context, spec components.Spec) error {
	spec.Addons = map[string]components.Addon{"note": {Manifest: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: note, namespace: default}\n"}}
	controlPlane, _, err := composeByHand(ctx, spec)
	if err != nil {
		return err
	}
	ctx.Export("kubeconfig", controlPlane.Kubeconfig)
	return nil
}
