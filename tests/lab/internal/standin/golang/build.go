package golang

import (
	"context"
	"fmt"
	"os"
	"time"
)

// buildTimeout covers a cold build of the cloud SDKs on a small, busy machine.
const buildTimeout = 2 * time.Hour

// build links the package in dir with the official host's flags, so that both fill the same build cache.
func build(ctx context.Context, dir, target string) error {
	ctx, cancel := context.WithTimeout(ctx, buildTimeout)
	defer cancel()

	cmd := command(ctx, dir, "go", "build", "-buildvcs=false", "-trimpath", "-ldflags", "-w -s", "-o", target)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("go build in %s: %w", dir, err)
	}
	return nil
}
