package main

import (
	"errors"

	"github.com/slipway/slipway/internal/cli/operations"
)

// runFromSurvivor is `recover --from-survivor` for a stack that has its state.
func (r *recoverCommand) runFromSurvivor() error {
	if r.request.IdentityFile != "" || r.request.SecretsProvider != "" {
		return errors.New("--identity and --secrets-provider are for a lost state, and go with a backup; name one, or leave them out")
	}
	if err := r.ask.check(); err != nil {
		return err
	}
	return r.target.each(r.cmd, func(stack *operations.Stack, screen *display) error {
		recovery := stack.FromSurvivor(r.request.Cluster)
		if err := r.rebuildEtcd(recovery, screen); err != nil {
			return err
		}
		replace := &update{cmd: r.cmd, target: r.target, ask: r.ask, request: operations.Request{
			KeepHealthy: true, NoPolicies: r.request.NoPolicies, PolicyConfig: r.request.PolicyConfig, Parallel: r.request.Parallel,
		}}
		if err := replace.run(stack, screen); err != nil {
			return errors.Join(err, errors.New("etcd is rebuilt all the same, and this command or `slipway up` goes on from here"))
		}
		return recovery.Finish(r.cmd.Context())
	})
}

func (r *recoverCommand) rebuildEtcd(recovery operations.FromSurvivor, screen *display) error {
	plan, err := recovery.Plan(r.cmd.Context(), r.request.SetAside)
	screen.settle()
	if err != nil {
		return err
	}
	if err := result(r.cmd, r.target.asJSON, plan, plan.Text()); err != nil {
		return err
	}
	if !plan.Rebuilt || len(plan.SetAside) > 0 {
		if err := r.ask.confirm("Carry this out?", "yes"); err != nil {
			return err
		}
	}
	defer screen.settle()
	return recovery.Rebuild(r.cmd.Context(), plan)
}
