package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cli/operations"
)

// powerCommand is what stop and start share.
type powerCommand struct {
	cmd     *cobra.Command
	target  *target
	ask     *prompt
	cluster string
	timeout time.Duration
}

func newPowerCommand(cmd *cobra.Command, run func(*powerCommand, *operations.Stack, *display) error) *powerCommand {
	p := &powerCommand{cmd: cmd, target: &target{several: true}, ask: addYesFlag(cmd)}
	p.target.addFlags(cmd)
	cmd.Flags().StringVar(&p.cluster, "cluster", "", "only this cluster or added pool (default: all of the stack's)")
	cmd.Args = takesNone
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if p.timeout < time.Second {
			return errors.New("--timeout is too short; give a duration such as 5m")
		}
		if err := p.ask.check(); err != nil {
			return err
		}
		return p.target.each(cmd, func(stack *operations.Stack, screen *display) error { return run(p, stack, screen) })
	}
	return p
}

func newStopCommand() *cobra.Command {
	var noBackup bool
	p := newPowerCommand(&cobra.Command{
		Use:   "stop",
		Short: "Shut a cluster down in order, for a site's maintenance",
		Long: `Back the cluster up if it has the setting backups, cordon its nodes, and shut down its workers, control planes and balancers.
Nothing updates or repairs it until slipway start. If it is interrupted, run either command.`,
	}, func(p *powerCommand, stack *operations.Stack, screen *display) error {
		plan, err := stack.PlanStop(p.cmd.Context(), p.cluster)
		screen.settle()
		if err != nil {
			return err
		}
		if noBackup {
			plan.Backups = nil
		}
		if err := result(p.cmd, p.target.asJSON, plan, plan.Text()); err != nil {
			return err
		}
		if err := p.ask.confirm("Every workload on these machines stops.", stack.Name()); err != nil {
			return err
		}
		err = stack.Stop(p.cmd.Context(), p.cluster, plan, p.timeout)
		screen.settle()
		if err == nil {
			p.cmd.PrintErrf("Stopped. To bring it back, run: %s\n", p.startLine(stack))
		}
		return err
	})
	p.cmd.Flags().BoolVar(&noBackup, "no-backup", false, "take no backup first")
	p.cmd.Flags().DurationVar(&p.timeout, "timeout", operations.ShutdownTimeout, "how long a guest gets to shut down before its power is cut")
	return p.cmd
}

func (p *powerCommand) startLine(stack *operations.Stack) string {
	words := []string{"slipway", "start", "--stack", stack.Name()}
	if p.cluster != "" {
		words = append(words, "--cluster", p.cluster)
	}
	return commandLine(words)
}

func newStartCommand() *cobra.Command {
	p := newPowerCommand(&cobra.Command{
		Use:   "start",
		Short: "Bring a stopped cluster up in order",
		Long: `Power on the balancers, the control planes and the workers, wait until the nodes are Ready, and uncordon them.
Run it also if the VMs were powered on by hand. Updates are allowed again afterwards, even if some nodes have not come back.`,
	}, func(p *powerCommand, stack *operations.Stack, screen *display) error {
		plan, err := stack.PlanStart(p.cmd.Context(), p.cluster)
		screen.settle()
		if err != nil {
			return err
		}
		if err := result(p.cmd, p.target.asJSON, plan, plan.Text()); err != nil {
			return err
		}
		if err := p.ask.confirm("Start the cluster?", "yes"); err != nil {
			return err
		}
		err = stack.Start(p.cmd.Context(), p.cluster, p.timeout)
		screen.settle()
		if err == nil {
			p.cmd.PrintErrln("Started. The nodes are Ready.")
		}
		return err
	})
	p.cmd.Flags().DurationVar(&p.timeout, "timeout", operations.StartTimeout, "how long to wait for the control plane, and then for the nodes")
	return p.cmd
}

// startIfStopped is for a recovery, since `slipway start` needs the state that is lost.
func (r *recoverCommand) startIfStopped(recovery *operations.Recovery, screen *display) error {
	if err := recovery.CheckStarted(r.cmd.Context()); !operations.IsStopped(err) {
		return err
	}
	r.cmd.PrintErrln("The cluster was stopped by `slipway stop`, and must run to be recovered.")
	if err := r.ask.confirm("Start it?", "yes"); err != nil {
		return err
	}
	defer screen.settle()
	return recovery.Start(r.cmd.Context())
}
