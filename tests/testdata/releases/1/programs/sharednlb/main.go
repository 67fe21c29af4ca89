// Command sharednlb adds a type of endpoint to Slipway: one port of a Network Load Balancer that exists
// already, and that several clusters share. It reads Slipway's usual stack file, in which endpoint.type is
// custom and endpoint.port is this cluster's, and the keys shared:arn, shared:host and shared:vpc.
package main

import (
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/stacks"
)

func main() { pulumi.Run(program) }

func program(ctx *pulumi.Context) error {
	keys := config.New(ctx, "shared")
	driver := &sharedNLB{arn: keys.Get("arn"), host: keys.Get("host"), vpc: keys.Get("vpc")}
	if driver.arn == "" || driver.host == "" || driver.vpc == "" {
		return errors.New("set shared:arn, shared:host and shared:vpc to the load balancer's ARN, DNS name and VPC")
	}
	_, err := stacks.RunWith(ctx, components.ClusterArgs{Driver: driver, Hooks: components.Hooks{AmendFirstBoot: greet}})
	return err
}

func greet(pool string, data *components.FirstBoot) error {
	data.Files = append(data.Files, components.FirstBootFile{Path: "/etc/motd", Content: []byte("A machine of the pool " + pool + ".\n")})
	return nil
}
