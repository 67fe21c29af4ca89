// Command dev-provider is what Pulumi starts as the provider in a checkout. The Go language host links a plugin anew for
// each instance in each run, which takes seconds for the provider. This links at once, and keeps the provider in bin.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

const (
	provider = "pulumi-resource-slipway"
	// buildTimeout covers a first build on a small, busy machine.
	buildTimeout = time.Hour
)

func main() {
	program, err := build()
	if err == nil {
		err = become(program)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "starting Slipway's provider:", err)
		os.Exit(1)
	}
}

// build leaves a provider that is up to date alone. Pulumi starts plugins in the project's directory.
func build() (program string, err error) {
	bin, err := filepath.Abs("bin")
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return "", err
	}
	program = filepath.Join(bin, provider)
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	ctx, cancel := context.WithTimeout(context.Background(), buildTimeout)
	defer cancel()
	// The language host's flags, so that nothing is compiled twice.
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-trimpath", "-ldflags", "-w -s", "-o", program, "./cmd/"+provider)
	// From the same file system the result is moved into place, so a concurrent run never starts half of it.
	cmd.Env = append(os.Environ(), "GOTMPDIR="+bin)
	// Standard output is for the provider's port.
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	return program, cmd.Run()
}
