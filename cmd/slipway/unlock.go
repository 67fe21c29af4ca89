package main

import (
	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cli/operations"
)

func newUnlockCommand() *cobra.Command {
	t := &target{}
	cmd := &cobra.Command{Use: "unlock", Short: "Release the lock of a run that has ended on another machine", Args: takesNone}
	t.addFlags(cmd)
	ask := addYesFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return t.each(cmd, func(stack *operations.Stack, _ *display) error {
			if err := ask.confirm("If that run is alive, two updates at once can lose the state.", "yes"); err != nil {
				return err
			}
			return stack.Unlock(cmd.Context())
		})
	}
	return cmd
}
