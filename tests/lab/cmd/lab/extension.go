//go:build linux

package main

import (
	"context"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/tests/lab/internal/image"
	"github.com/slipway/slipway/tests/lab/internal/site"
)

func (l *lab) extensionCommand() *cobra.Command {
	return command("extension", "Write what the Ignition template takes for Kubernetes' system extension to standard output", 0, func([]string) error {
		ctx, cancel := context.WithTimeout(context.Background(), prepareTimeout)
		defer cancel()
		programs, err := l.workshop.Kubernetes(ctx, site.Kubernetes)
		if err != nil {
			return err
		}
		tar := exec.CommandContext(ctx, "tar", append([]string{"-c", "-C", string(programs), "--transform", "s|^|usr/bin/|"}, image.ExtensionPrograms...)...)
		tar.Stdout, tar.Stderr = os.Stdout, os.Stderr
		return tar.Run()
	})
}
