package main

import (
	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cli/operations"
)

func newDestroyCommand() *cobra.Command {
	t := &target{several: true}
	cmd := &cobra.Command{Use: "destroy", Short: "Remove clusters, with all their data, after showing what goes", Args: takesNone}
	t.addFlags(cmd)
	ask := addYesFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := ask.check(); err != nil {
			return err
		}
		return t.each(cmd, func(stack *operations.Stack, screen *display) error {
			plan, err := stack.PlanDestroy(cmd.Context())
			screen.settle()
			if err != nil {
				return err
			}
			if err := result(cmd, t.asJSON, plan, plan.Text()); err != nil {
				return err
			}
			if err := ask.confirm("This cannot be undone.", stack.Name()); err != nil {
				return err
			}
			screen.printed = plan.Warnings
			return stack.Destroy(cmd.Context())
		})
	}
	return cmd
}
