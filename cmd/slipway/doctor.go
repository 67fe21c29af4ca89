package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cli/operations"
)

func newDoctorCommand() *cobra.Command {
	t := &target{create: true}
	var cluster string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check a stack against vSphere, and print the least role that it needs",
		Long: `Run the preflight of a preview alone: names, images, room, licence and privileges. It changes nothing in vSphere.

The role is the same for every account that can see the objects, so an administrator can run this first to learn it.
It goes to standard output, and problems and warnings to standard error. The exit code is 1 if there is a problem.`,
		Args: takesNone,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return t.each(cmd, func(stack *operations.Stack, _ *display) error {
				diagnosis, err := stack.Doctor(cmd.Context(), cluster)
				if err != nil {
					return err
				}
				for _, warning := range diagnosis.Warnings {
					cmd.PrintErrln("warning:", warning)
				}
				if err := errors.Join(result(cmd, t.asJSON, diagnosis, diagnosis.Text()), diagnosis.Problems.Err()); err != nil {
					return err
				}
				cmd.PrintErrln("vSphere is ready for this stack.")
				return nil
			})
		},
	}
	t.addFlags(cmd)
	cmd.Flags().StringVar(&cluster, "cluster", "", "check only this cluster or added pool of a program of your own")
	return cmd
}
