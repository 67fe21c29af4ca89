package main

import (
	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cli/operations"
)

func newDriftCommand() *cobra.Command {
	t := &target{several: true}
	cmd := &cobra.Command{Use: "drift", Short: "Say how the world differs from the stack's settings, and change nothing", Args: takesNone}
	differences(cmd, t, func(stack *operations.Stack, screen *display) (bool, error) {
		drift, err := stack.Drift(cmd.Context())
		screen.settle()
		if err != nil {
			return false, err
		}
		return !drift.IsEmpty(), result(cmd, t.asJSON, drift, drift.Text())
	})
	return cmd
}
