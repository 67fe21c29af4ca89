// Command slipway is the command line beside `pulumi`. No invariant depends on it.
package main

import (
	"os"

	"github.com/slipway/slipway/pipeline"
)

func main() {
	pipeline.ServePlugin()
	os.Exit(run(interruptible(os.Stderr), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
