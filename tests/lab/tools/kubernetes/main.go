// Command kubernetes serves Pulumi's Kubernetes provider from its Go module, for machines that cannot
// download the released plugin. The module lacks the generated schema, which only `pulumi import` reads.
package main

import (
	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/version"
)

func main() {
	provider.Serve("kubernetes", version.Version, []byte("{}"), nil)
}
