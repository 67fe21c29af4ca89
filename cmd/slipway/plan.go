package main

import (
	"github.com/spf13/cobra"

	"github.com/slipway/slipway/pipeline"
)

func addRequestFlags(cmd *cobra.Command, request *pipeline.Request) {
	cmd.Flags().StringSliceVar(&request.AllowVolumeLoss, "allow-volume-loss", nil, "let this node-local `volume` be destroyed with its machine, or with pool/NAME all of a pool's")
	cmd.Flags().StringVar(&request.Cluster, "cluster", "", "the cluster that nodes, volumes or a snapshot are meant for, if the stack holds several")
	cmd.Flags().BoolVar(&request.Refresh, "refresh", false, "first read each resource as it is now")
	cmd.Flags().BoolVar(&request.NoPolicies, "no-policies", false, "leave the policy pack out")
	cmd.Flags().StringVar(&request.PolicyConfig, "policy-config", "", "a JSON file with the policy pack's settings")
	cmd.Flags().IntVar(&request.Parallel, "parallel", 0, "how many resources to work on at once (default: Pulumi's)")
}

// differences runs a command whose exit code can say whether any stack has one.
func differences(cmd *cobra.Command, t *target, report func(*pipeline.Stack, *display) (found bool, err error)) {
	t.addFlags(cmd)
	detailed := cmd.Flags().Bool("detailed-exitcode", false, "exit with 0 for no changes, 1 for an error and 2 for changes")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		differs := false
		err := t.each(cmd, func(stack *pipeline.Stack, screen *display) error {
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

func newPlanCommand() *cobra.Command {
	t, request := &target{several: true, create: true}, pipeline.Request{}
	cmd := &cobra.Command{
		Use:     "plan",
		Short:   "Say which machines an update would add, replace or remove, and why",
		Example: "  slipway plan --stack prod --markdown > plan.md",
		Args:    takesNone,
	}
	asMarkdown := cmd.Flags().Bool("markdown", false, "print Markdown, with a diagram, for a pull request")
	addRequestFlags(cmd, &request)
	differences(cmd, t, func(stack *pipeline.Stack, screen *display) (bool, error) {
		plan, err := stack.Plan(cmd.Context(), request)
		if screen.settle(); err != nil {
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

func newDriftCommand() *cobra.Command {
	t := &target{several: true}
	cmd := &cobra.Command{Use: "drift", Short: "Say how the world differs from the stack file, and change nothing", Args: takesNone}
	differences(cmd, t, func(stack *pipeline.Stack, screen *display) (bool, error) {
		drift, err := stack.Drift(cmd.Context())
		if screen.settle(); err != nil {
			return false, err
		}
		return !drift.IsEmpty(), result(cmd, t.asJSON, drift, drift.Text())
	})
	return cmd
}
