package main

import (
	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cli/operations"
)

type repair struct {
	cmd     *cobra.Command
	target  target
	request operations.RepairRequest
	ask     *prompt
}

func newRepairCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repair [NODE...]",
		Short: "Replace broken machines, with the settings last applied",
		Long: "Replace the machines that are gone or broken, and the named nodes whatever their health. " +
			"It goes by the settings that the stack's state records, so whatever is pending in the stack file stays pending.",
		Example: "  slipway repair --stack prod\n  slipway repair prod-general-2-g4 --stack prod --yes",
	}
	r := &repair{cmd: cmd, ask: addYesFlag(cmd)}
	r.target.addFlags(cmd)
	cmd.Flags().StringSliceVar(&r.request.AllowVolumeLoss, "allow-volume-loss", nil,
		"let this node-local `volume` be destroyed with its machine, or with pool/NAME all of a pool's")
	cmd.Flags().IntVar(&r.request.Parallel, "parallel", 0, "how many resources to work on at once (default: Pulumi's)")
	cmd.RunE = func(cmd *cobra.Command, nodes []string) error {
		r.request.Replace = nodes
		return r.target.each(cmd, r.run)
	}
	return cmd
}

func (r *repair) run(stack *operations.Stack, screen *display) error {
	ctx := r.cmd.Context()
	applied, err := stack.LastApplied(ctx)
	if err != nil {
		return err
	}
	plan, err := stack.PlanRepair(ctx, applied, r.request)
	screen.settle()
	if err != nil {
		return err
	}
	notYetDue, unseen := applied.NotYetDue(ctx, plan)
	if err := r.show(plan, notYetDue, unseen); err != nil {
		return err
	}

	switch {
	case !plan.IsEmpty():
		err = r.ask.confirm("Carry this out?", "yes")
	case applied.Unfinished:
		// A repair that was killed has left only its record undone.
	default:
		if notYetDue == "" && unseen == nil {
			r.cmd.PrintErrf("Nothing is broken in %s.\n", applied.Spec.Name)
		}
		return stack.ReleaseDeadLock(ctx)
	}
	if err != nil {
		return err
	}
	err = stack.Repair(ctx, applied, r.request, plan)
	screen.settle()
	if err != nil {
		return err
	}
	r.cmd.PrintErrf("The repair of %s is done.\n", applied.Spec.Name)
	return nil
}

// show fails after the plan if nobody can consent, so that a script has a dry run.
func (r *repair) show(plan operations.Plan, notYetDue string, unseen error) error {
	if err := result(r.cmd, r.target.asJSON, plan, plan.Text()); err != nil {
		return err
	}
	r.cmd.PrintErr(notYetDue)
	if unseen != nil {
		r.cmd.PrintErrln("warning: the cluster does not show which nodes are NotReady:", unseen)
	}
	return r.ask.check()
}
