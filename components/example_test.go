package components_test

import (
	"net/netip"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
)

// A whole program. vCenter's address and credentials come from the stack or the environment.
func ExampleNewCluster() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		addresses, err := components.ParseRange("10.20.0.20-10.20.0.49")
		if err != nil {
			return err
		}
		cluster, err := components.NewCluster(ctx, "main", &components.ClusterArgs{Spec: components.Spec{
			Name:              "shop",
			KubernetesVersion: components.Version{Major: 1, Minor: 34, Patch: 3},
			Placement:         components.Placement{Datacenter: "East", Cluster: "Compute", Datastore: "flash"},
			Image:             components.Image{Template: "ubuntu-kube-v1.34.3"},
			Network: components.Network{
				Name:      "shop-nodes",
				Subnet:    netip.MustParsePrefix("10.20.0.0/24"),
				Gateway:   netip.MustParseAddr("10.20.0.1"),
				DNS:       []netip.Addr{netip.MustParseAddr("10.20.0.2")},
				Addresses: []components.Range{addresses},
			},
			Endpoint: components.EndpointSpec{Type: components.EndpointKubeVIP, Host: "10.20.0.10"},
			WorkerPools: map[string]components.WorkerPoolSpec{
				"general": {Machines: components.Machines{Replicas: new(3), CPUs: 4, Memory: 16 * components.GiB}},
			},
		}})
		if err != nil {
			return err
		}
		ctx.Export("kubeconfig", cluster.Kubeconfig)
		return nil
	})
}
