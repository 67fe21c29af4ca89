package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cli/operations"
)

func newRemoveCommand() *cobra.Command {
	u := newUpdate(&cobra.Command{
		Use:   "remove NODE...",
		Short: "Update a cluster, and take some of its workers out for good",
		Long: `Update a cluster, take the named workers out for good, and lower their pools' replicas in the stack file.
If it is interrupted, run it again.`,
		Example: "  slipway remove prod-general-1-g4",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the workers to remove; `slipway status` lists them")
			}
			return nil
		},
	}, &target{})
	u.cmd.RunE = func(cmd *cobra.Command, nodes []string) error {
		if err := u.ask.check(); err != nil {
			return err
		}
		return u.target.each(cmd, func(stack *operations.Stack, screen *display) error { return u.remove(stack, screen, nodes) })
	}
	return u.cmd
}

func (u *update) remove(stack *operations.Stack, screen *display, nodes []string) error {
	ctx := u.cmd.Context()
	removal, err := stack.PrepareRemoval(ctx, u.request.Cluster, nodes)
	if err != nil {
		return err
	}
	u.request = removal.Request(u.request)
	plan, err := stack.Plan(ctx, u.request)
	screen.settle()
	if err != nil {
		return err
	}
	if err := removal.Check(plan); err != nil {
		return err
	}
	if removal.File != "" {
		u.cmd.PrintErrf("This lowers %s in %s.\n", removal.Edits(), removal.File)
	} else if removal.Edits() != "" {
		u.cmd.PrintErrln("This only marks the nodes. The plan is that of an update once your program asks for fewer.")
	}
	if err := u.approve(plan); err != nil {
		return err
	}
	if err := removal.Record(ctx); err != nil {
		return err
	}
	if removal.File != "" {
		// Also if the update fails.
		defer u.cmd.PrintErrf("Commit %s, or an update from another checkout adds the machines again.\n", removal.File)
	}
	return u.carryOut(stack, screen, plan)
}
