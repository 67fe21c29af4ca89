// Command pulumi-resource-vsphere stands in for Pulumi's vSphere plugin where that is not installed.
package main

import (
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"

	"github.com/slipway/slipway/tests/lab/internal/standin/serve"
	"github.com/slipway/slipway/tests/lab/internal/standin/vsphere"
)

func main() {
	serve.Main(func(server *grpc.Server, _ string) {
		pulumirpc.RegisterResourceProviderServer(server, &vsphere.Provider{})
	})
}
