// Command ownprogram is a platform team's program: a cluster with hooks, and a pool that is added on its own. It has no
// slipway:cluster key. The stack key shop:settings names a file with the cluster's settings, and shop:poolCPUs sizes the pool.
package main

import (
	"os"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/slipway/slipway/components"
)

func main() { pulumi.Run(program) }

func program(ctx *pulumi.Context) error {
	keys := config.New(ctx, "shop")
	text, err := os.ReadFile(keys.Require("settings"))
	if err != nil {
		return err
	}
	settings, err := components.LoadSpec(text)
	if err != nil {
		return err
	}
	cluster, err := components.NewCluster(ctx, "shop", &components.ClusterArgs{Spec: settings, Hooks: components.Hooks{ControlPlaneReady: greet}})
	if err != nil {
		return err
	}
	ctx.Export("kubeconfig", cluster.Kubeconfig)

	cpus := keys.RequireInt("poolCPUs")
	if cpus == 0 {
		return nil
	}
	_, err = components.NewWorkerPool(ctx, "batch", &components.WorkerPoolArgs{
		Name:         settings.Name + "-team",
		ControlPlane: cluster.ControlPlane,
		Replicas:     new(1),
		CPUs:         pulumi.Int(cpus),
		Network:      &components.NetworkArgs{Addresses: pulumi.ToStringArray([]string{"10.20.0.50-10.20.0.59"})},
	})
	return err
}

func greet(ctx *pulumi.Context, stage components.Stage) ([]pulumi.Resource, error) {
	greeting, err := corev1.NewConfigMap(ctx, "greeting", &corev1.ConfigMapArgs{
		Metadata: metav1.ObjectMetaArgs{Name: pulumi.String("greeting"), Namespace: pulumi.String("default")},
	}, stage.After, pulumi.Provider(stage.ControlPlane.Provider), pulumi.DeletedWith(stage.Foundation.Anchor))
	return []pulumi.Resource{greeting}, err
}
