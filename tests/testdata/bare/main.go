// Command bare declares the VMs in vms.json, which has each one's inputs by its name, and nothing else.
package main

import (
	"encoding/json"
	"os"

	"github.com/pulumi/pulumi-vsphere/sdk/v4/go/vsphere"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		data, err := os.ReadFile("vms.json")
		if err != nil {
			return err
		}
		var vms map[string]map[string]any
		if err := json.Unmarshal(data, &vms); err != nil {
			return err
		}
		provider, err := vsphere.NewProvider(ctx, "cluster", &vsphere.ProviderArgs{
			VsphereServer: pulumi.String(os.Getenv("VSPHERE_SERVER")), AllowUnverifiedSsl: pulumi.Bool(true),
		})
		for name, inputs := range vms {
			if err == nil {
				err = ctx.RegisterResource("vsphere:index/virtualMachine:VirtualMachine", name, pulumi.ToMap(inputs), &vsphere.VirtualMachine{}, pulumi.Provider(provider))
			}
		}
		return err
	})
}
