//go:build linux

// Command pulumi-resource-aws stands in for Pulumi's AWS plugin where that is not installed.
package main

import (
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"

	"github.com/slipway/slipway/tests/lab/internal/standin/aws"
	"github.com/slipway/slipway/tests/lab/internal/standin/serve"
)

func main() {
	serve.Main(func(server *grpc.Server, engine string) {
		pulumirpc.RegisterResourceProviderServer(server, aws.NewProvider(engine))
	})
}
