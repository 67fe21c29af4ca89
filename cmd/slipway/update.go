package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cli/operations"
)

const (
	// healthTimeout is how long a cluster may take to come to rest after its update.
	healthTimeout = 2 * time.Minute
	limitFlag     = "max-replacements"
)

// update is what up, replace and restore share: they plan, ask, update and wait for health.
type update struct {
	cmd     *cobra.Command
	target  *target
	request operations.Request
	ask     *prompt
	limit   uint
}

func newUpdate(cmd *cobra.Command, t *target) *update {
	u := &update{cmd: cmd, target: t, ask: addYesFlag(cmd)}
	t.addFlags(cmd)
	addRequestFlags(cmd, &u.request)
	cmd.Flags().UintVar(&u.limit, limitFlag, 0, "refuse a plan that replaces or removes more machines than this")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := u.ask.check(); err != nil {
			return err
		}
		return t.each(cmd, u.run)
	}
	return u
}

func (u *update) run(stack *operations.Stack, screen *display) error {
	ctx := u.cmd.Context()
	plan, err := stack.Plan(ctx, u.request)
	screen.settle()
	if err != nil {
		return err
	}
	if err := u.approve(plan); err != nil {
		return err
	}
	return u.carryOut(stack, screen, plan)
}

func (u *update) carryOut(stack *operations.Stack, screen *display, plan operations.Plan) error {
	ctx := u.cmd.Context()
	// Also with an empty plan, since an update that was killed may have left only its lock or its outputs undone.
	err := stack.Up(ctx, u.request, plan)
	screen.settle()
	if err != nil {
		return err
	}
	statuses, err := stack.AwaitHealthy(ctx, healthTimeout)
	if err != nil {
		return err
	}
	u.cmd.PrintErr(conclusion(stack.Name(), statuses))
	return nil
}

func (u *update) approve(plan operations.Plan) error {
	if err := result(u.cmd, u.target.asJSON, plan, plan.Text()); err != nil {
		return err
	}
	if n := len(plan.Retired()); u.cmd.Flags().Changed(limitFlag) && uint(n) > u.limit {
		return fmt.Errorf("the plan replaces or removes %d machines, and --%s is %d; nothing was changed", n, limitFlag, u.limit)
	}
	if plan.IsEmpty() {
		return nil
	}
	return u.ask.confirm("Carry this out?", "yes")
}

// conclusion ends with each cluster's endpoint, and the way into it.
func conclusion(stack string, statuses []operations.Status) string {
	if len(statuses) == 0 {
		return fmt.Sprintf("The stack %s is up to date, and holds no cluster.\n", stack)
	}
	// Only the stack that runs a control plane can issue its kubeconfigs.
	own := slices.DeleteFunc(slices.Clone(statuses), func(status operations.Status) bool { return len(status.Etcd) == 0 })
	var text strings.Builder
	for _, status := range statuses {
		if len(status.Etcd) == 0 {
			fmt.Fprintf(&text, "The workers of %s are %s, in the cluster at %s.\n", status.Cluster, condition(status), status.Endpoint)
		}
	}
	for _, status := range own {
		next := []string{"slipway", "kubeconfig", status.Cluster + ".kubeconfig", "--stack", stack, "--user", "NAME", "--role", "cluster-admin"}
		if len(own) > 1 {
			next = append(next, "--cluster", status.Cluster)
		}
		fmt.Fprintf(&text, "The cluster %s is %s, at %s. For access, run: %s\n", status.Cluster, condition(status), status.Endpoint, commandLine(next))
	}
	return text.String()
}

func condition(status operations.Status) string {
	if len(status.Held) > 0 {
		return "healthy, with work still to do that `slipway status` lists"
	}
	return "up to date and healthy"
}
