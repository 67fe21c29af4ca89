package main

import (
	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cli/operations"
)

func newPlanCommand() *cobra.Command {
	t, request := &target{several: true, create: true}, operations.Request{}
	cmd := &cobra.Command{
		Use:     "plan",
		Short:   "Say which machines an update would add, replace or remove, and why",
		Example: "  slipway plan --stack prod --markdown > plan.md",
		Args:    takesNone,
	}
	asMarkdown := cmd.Flags().Bool("markdown", false, "print Markdown, with a diagram, for a pull request")
	addRequestFlags(cmd, &request)
	addReplaceFlag(cmd, &request)
	addScopeFlags(cmd, &request)
	differences(cmd, t, func(stack *operations.Stack, screen *display) (bool, error) {
		plan, err := stack.Plan(cmd.Context(), request)
		screen.settle()
		if err != nil {
			return false, err
		}
		text := plan.Text()
		if *asMarkdown {
			text = plan.Markdown()
		}
		return !plan.IsEmpty(), result(cmd, t.asJSON, plan, text)
	})
	cmd.MarkFlagsMutuallyExclusive("json", "markdown")
	return cmd
}
