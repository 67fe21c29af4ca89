package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cli/operations"
)

// errChanges is no failure. It asks for the exit code that Terraform has for a plan with changes.
var errChanges = errors.New("there are changes")

// differences runs a command whose exit code can say whether any stack has one.
func differences(cmd *cobra.Command, t *target, report func(*operations.Stack, *display) (found bool, err error)) {
	t.addFlags(cmd)
	detailed := cmd.Flags().Bool("detailed-exitcode", false, "exit with 0 for no changes, 1 for an error and 2 for changes")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		differs := false
		err := t.each(cmd, func(stack *operations.Stack, screen *display) error {
			found, err := report(stack, screen)
			differs = differs || found
			return err
		})
		if err == nil && differs && *detailed {
			return errChanges
		}
		return err
	}
}
