package main

import (
	"net/netip"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
)

// Each function of this file starts with one Go block of the first release's docs/components.md. Never edit a block.

// firstExample is only compiled, since it names a template and asks for machines that the lab lacks.
func firstExample(ctx *pulumi.Context) error {
	addresses, err := components.ParseRange("10.20.0.20-10.20.0.49")
	if err != nil {
		return err
	}
	cluster, err := components.NewCluster(ctx, "main", &components.ClusterArgs{Spec: components.Spec{
		Name:              "demo",
		KubernetesVersion: components.Version{Major: 1, Minor: 34, Patch: 3},
		Placement:         components.Placement{Datacenter: "North Lab", Cluster: "Rack A", Datastore: "vsan-1"},
		Image:             components.Image{Template: "ubuntu-2404-kube-v1.34.3"},
		Network: components.Network{
			Name:      "apps-seg",
			Subnet:    netip.MustParsePrefix("10.20.0.0/24"),
			Gateway:   netip.MustParseAddr("10.20.0.1"),
			Addresses: []components.Range{addresses},
		},
		Endpoint: components.EndpointSpec{Host: "10.20.0.10"},
		WorkerPools: map[string]components.WorkerPoolSpec{
			"general": {Machines: components.Machines{Replicas: new(2), Memory: 16 * components.GiB}},
		},
	}})
	if err != nil {
		return err
	}
	ctx.Export("kubeconfig", cluster.Kubeconfig)
	return nil
}

func addNamespace(ctx *pulumi.Context, cluster *components.Cluster) (err error) {
	_, err = corev1.NewNamespace(ctx, "apps", nil,
		pulumi.Provider(cluster.ControlPlane.Provider),
		pulumi.DeletedWith(cluster.Foundation.Anchor))
	return err
}

func addHook(args *components.ClusterArgs, quotaArgs *corev1.ResourceQuotaArgs) {
	args.Hooks.ControlPlaneReady = func(ctx *pulumi.Context, stage components.Stage) ([]pulumi.Resource, error) {
		quota, err := corev1.NewResourceQuota(ctx, "quota", quotaArgs, stage.After, pulumi.Provider(stage.ControlPlane.Provider))
		return []pulumi.Resource{quota}, err
	}
}

func composeByHand(ctx *pulumi.Context, spec components.Spec) (*components.ControlPlane, *components.Addons, error) {
	foundation, err := components.NewFoundation(ctx, "main", &components.FoundationArgs{Spec: spec})
	endpoint, err := components.NewEndpoint(ctx, "main", &components.EndpointArgs{Foundation: foundation})
	controlPlane, err := components.NewControlPlane(ctx, "main-cp", &components.ControlPlaneArgs{Foundation: foundation, Endpoint: endpoint})
	pool, err := components.NewWorkerPool(ctx, "main-general", &components.WorkerPoolArgs{ControlPlane: controlPlane, Pool: "general"})
	addons, err := components.NewAddons(ctx, "main", &components.AddonsArgs{ControlPlane: controlPlane, WorkerPools: []*components.WorkerPool{pool}})
	return controlPlane, addons, err
}
