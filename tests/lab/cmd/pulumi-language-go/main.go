// Command pulumi-language-go stands in for Pulumi's Go language host where that is not installed.
package main

import (
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"

	"github.com/slipway/slipway/tests/lab/internal/standin/golang"
	"github.com/slipway/slipway/tests/lab/internal/standin/serve"
)

func main() {
	serve.Main(func(server *grpc.Server, engine string) {
		pulumirpc.RegisterLanguageRuntimeServer(server, golang.NewHost(engine))
	})
}
