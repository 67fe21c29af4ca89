// This program is built in a module of its own, as docs/components.md describes.
package main

import (
	"net/netip"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		addresses, err := components.ParseRange("10.20.0.20-10.20.0.49")
		if err != nil {
			return err
		}
		cluster, err := components.NewCluster(ctx, "main", &components.ClusterArgs{Spec: components.Spec{
			Name:              "demo",
			KubernetesVersion: components.Version{Major: 1, Minor: 34, Patch: 3},
			Placement:         components.Placement{Datacenter: "North Lab", Cluster: "Rack A", Datastore: "vsan-1"},
			Image:             components.Image{Template: "debian-kube-v1.34.3"},
			Network: components.Network{
				Name: "apps-seg", Subnet: netip.MustParsePrefix("10.20.0.0/24"), Gateway: netip.MustParseAddr("10.20.0.1"),
				Addresses: []components.Range{addresses}, DNS: []netip.Addr{netip.MustParseAddr("10.20.0.2")},
			},
			Endpoint:     components.EndpointSpec{Type: components.EndpointKeepalived, Host: "10.20.0.10"},
			ControlPlane: components.ControlPlaneSpec{Machines: components.Machines{Replicas: new(1)}},
			WorkerPools:  map[string]components.WorkerPoolSpec{"general": {Machines: components.Machines{Replicas: new(1)}}},
			CNI:          components.CNI{Type: components.CNIFlannel},
		}})
		if err == nil {
			ctx.Export("kubeconfig", cluster.Kubeconfig)
		}
		return err
	})
}
