// Command pulumi-resource-slipway is the provider, and serves the components to other languages. Pulumi starts it.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/slipway/slipway/internal/plugin"
)

func main() {
	if err := plugin.Serve(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
