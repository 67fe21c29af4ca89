package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/pipeline"
)

// healthTimeout is how long a cluster may take to come to rest after its update.
const healthTimeout = 2 * time.Minute

// updateCommand completes a command that plans, asks and updates. amend adds its arguments to the request.
func updateCommand(cmd *cobra.Command, t *target, amend func(*pipeline.Request, []string)) *cobra.Command {
	var request pipeline.Request
	t.addFlags(cmd)
	addRequestFlags(cmd, &request)
	ask := addYesFlag(cmd)
	const limitFlag = "max-replacements"
	limit := cmd.Flags().Uint(limitFlag, 0, "refuse a plan that replaces or removes more machines than this")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := ask.check(); err != nil {
			return err
		}
		amend(&request, args)
		return t.each(cmd, func(stack *pipeline.Stack, screen *display) error {
			plan, err := stack.Plan(cmd.Context(), request)
			if screen.settle(); err != nil {
				return err
			}
			if err := result(cmd, t.asJSON, plan, plan.Text()); err != nil {
				return err
			}
			if n := len(plan.Retired()); cmd.Flags().Changed(limitFlag) && uint(n) > *limit {
				return fmt.Errorf("the plan replaces or removes %d machines, and --%s is %d; nothing was changed", n, limitFlag, *limit)
			}
			if !plan.IsEmpty() {
				if err := ask.confirm("Carry this out?", "yes"); err != nil {
					return err
				}
			}
			// Also with an empty plan, since an update that was killed may have left only its lock or its outputs undone.
			err = stack.Up(cmd.Context(), request, plan)
			if screen.settle(); err != nil {
				return err
			}
			if err := stack.AwaitHealthy(cmd.Context(), healthTimeout); err != nil {
				return err
			}
			cmd.PrintErrf("The cluster of %s is up to date and healthy.\n", stack.Name())
			return nil
		})
	}
	return cmd
}

func newUpCommand() *cobra.Command {
	return updateCommand(&cobra.Command{
		Use:     "up",
		Short:   "Build or update clusters, after showing the plan",
		Long:    "Build or update clusters, after showing the plan. Several stacks go in order, and it stops at the first that is not healthy afterwards.",
		Example: "  slipway up --stack staging --stack prod --yes --max-replacements 8",
		Args:    takesNone,
	}, &target{several: true, create: true}, func(*pipeline.Request, []string) {})
}

func newReplaceCommand() *cobra.Command {
	return updateCommand(&cobra.Command{
		Use:   "replace NODE...",
		Short: "Update a cluster, and give some of its nodes new machines",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the nodes to replace; `slipway status` lists them")
			}
			return nil
		},
	}, &target{}, func(request *pipeline.Request, nodes []string) { request.Replace = nodes })
}

func newRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "restore FILE",
		Short:   "Rebuild a control plane from a backup",
		Example: "  slipway restore prod.db --set-aside prod-cp-0-g1",
		Args:    takes(1, "name the file that `slipway backup` wrote"),
	}
	aside := cmd.Flags().StringSlice("set-aside", nil, "the control plane VMs that are left, powered off; each is kept, with no network adapter")
	return updateCommand(cmd, &target{}, func(request *pipeline.Request, args []string) { request.Restore, request.SetAside = args[0], *aside })
}

func newDestroyCommand() *cobra.Command {
	t := &target{several: true}
	cmd := &cobra.Command{Use: "destroy", Short: "Remove clusters, with all their data, after showing what goes", Args: takesNone}
	t.addFlags(cmd)
	ask := addYesFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := ask.check(); err != nil {
			return err
		}
		return t.each(cmd, func(stack *pipeline.Stack, screen *display) error {
			doomed, err := stack.PlanDestroy(cmd.Context())
			screen.settle()
			if _, refused := errors.AsType[spec.Problems](err); refused {
				return err
			} else if err != nil {
				return fmt.Errorf("%w\nIf deletionProtection is on, turn it off and run `slipway up` first", err)
			}
			lines := append([]string{fmt.Sprintf("Destroying %s removes %d machines, with their disks and etcd, and %d other resources.", doomed.Stack, len(doomed.Machines), len(doomed.Others))}, doomed.Machines...)
			paragraphs := append([]string{strings.Join(lines, "\n  ")}, doomed.Voided...)
			for _, volume := range doomed.LostVolumes {
				paragraphs = append(paragraphs, fmt.Sprintf("It destroys the volume %q, of %s.", volume.Name, volume.User))
			}
			if err := result(cmd, t.asJSON, doomed, strings.Join(paragraphs, "\n")+"\n"); err != nil {
				return err
			}
			if err := ask.confirm("This cannot be undone.", stack.Name()); err != nil {
				return err
			}
			return stack.Destroy(cmd.Context())
		})
	}
	return cmd
}

func newUnlockCommand() *cobra.Command {
	t := &target{}
	cmd := &cobra.Command{Use: "unlock", Short: "Release the lock of a run that has ended on another machine", Args: takesNone}
	t.addFlags(cmd)
	ask := addYesFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return t.each(cmd, func(stack *pipeline.Stack, _ *display) error {
			if err := ask.confirm("If that run is alive, two updates at once can lose the state.", "yes"); err != nil {
				return err
			}
			return stack.Unlock(cmd.Context())
		})
	}
	return cmd
}
