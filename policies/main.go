// Command policies is Slipway's CrossGuard pack, for `pulumi up --policy-pack policies`.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/slipway/slipway/internal/policy"
)

func main() {
	if err := policy.Serve(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
