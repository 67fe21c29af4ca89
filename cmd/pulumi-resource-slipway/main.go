// Command pulumi-resource-slipway is the lifecycle provider. Pulumi's engine starts it.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/slipway/slipway/internal/provider"
)

func main() {
	if err := provider.Serve(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
