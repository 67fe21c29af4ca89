// Command slipway is the Pulumi program that `pulumi up` runs.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/stacks"
)

func main() { pulumi.Run(stacks.Run) }
