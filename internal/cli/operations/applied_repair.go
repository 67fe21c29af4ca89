package operations

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/stacks"
)

// RepairRequest is an update with the settings last applied. It replaces the machines that are broken.
type RepairRequest struct {
	// Replace names nodes to replace whatever their health.
	Replace []string
	// Only, if set, spares the broken machines that it does not name.
	Only *override.Only
	// Renew also replaces the control planes whose certificates are due.
	Renew bool
	// Scale resizes pools that have autoscale.
	Scale map[string]override.Scale
	// AllowVolumeLoss and Parallel are as in a Request.
	AllowVolumeLoss []string
	Parallel        int
}

// run applies no policies. The settings have passed those of the update that recorded them, with its waivers, and with each
// pool at its autoscale.max, beyond which no request takes it.
func (r RepairRequest) run(applied *Applied) (automation.Run, error) {
	for _, pool := range slices.Sorted(maps.Keys(r.Scale)) {
		if applied.Spec.WorkerPools[pool].Autoscale == nil || r.Scale[pool].Replicas != nil {
			return automation.Run{}, fmt.Errorf("the settings last applied let no repair resize the pool %s so; use `slipway up`", pool)
		}
	}
	asked := override.Override{
		Replace: r.Replace, AllowVolumeLoss: r.AllowVolumeLoss, Scale: r.Scale, KeepHealthy: true,
		LastApplied: &override.LastApplied{Digest: applied.Digest, Renew: r.Renew, Only: r.Only},
	}
	return automation.Run{Program: stacks.Run, Override: asked, NoPolicies: true, Parallel: r.Parallel}, applied.CheckRepairable()
}

// PlanRepair previews a Repair. It takes no lock.
func (s *Stack) PlanRepair(ctx context.Context, applied *Applied, request RepairRequest) (Plan, error) {
	run, err := request.run(applied)
	if err != nil {
		return Plan{}, err
	}
	var preview automation.Preview
	err = s.WithApplied(ctx, applied, func(private *Stack) (err error) {
		preview, err = private.engine.Preview(ctx, run)
		return err
	})
	if err != nil {
		return Plan{}, asSuperseded(err)
	}
	plan := newPlan(s.Name(), preview)
	if err := plan.checkFollows(run.Override); err != nil {
		return Plan{}, err
	}
	return plan, nil
}

// Repair carries out the plan that the same request gave, and retires no other machine. Whether it fails or not, read
// LastApplied again afterwards. Run it for an empty plan too if the last Repair is unfinished.
func (s *Stack) Repair(ctx context.Context, applied *Applied, request RepairRequest, plan Plan) error {
	if plan.Stack != s.Name() {
		return fmt.Errorf("the plan is of the stack %q, not of %s", plan.Stack, s.Name())
	}
	run, err := request.run(applied)
	if err != nil {
		return err
	}
	return asSuperseded(s.WithApplied(ctx, applied, func(private *Stack) error { return private.engine.Up(ctx, run, plan.forecasts()...) }))
}

// asSuperseded recognises the program's refusal, of which the engine passes on only the text.
func asSuperseded(err error) error {
	if err != nil && strings.Contains(err.Error(), ErrSuperseded.Error()) {
		return fmt.Errorf("%w; once that has finished, run `slipway repair` again if it is still needed", ErrSuperseded)
	}
	return err
}

// NotYetDue says which nodes are NotReady and stay under a repair's plan, and how to replace them. It is empty if there are none.
func (a *Applied) NotYetDue(ctx context.Context, plan Plan) (string, error) {
	api, _, err := a.Kube()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, optionalTimeout)
	defer cancel()
	nodes, err := api.Nodes(ctx)
	return a.notYetDue(nodes, plan, time.Now()), err
}

func (a *Applied) notYetDue(nodes map[string]machine.Node, plan Plan, now time.Time) string {
	var names []string
	var text strings.Builder
	retired := plan.Retired()
	for _, name := range a.Record.Machines() {
		if node, found := nodes[name]; found && !node.Ready && !node.Foreign && !slices.Contains(retired, name) {
			names = append(names, name)
			fmt.Fprintf(&text, "%s has been NotReady for %s.\n", name, now.Sub(node.Since).Round(time.Second))
		}
	}
	if len(names) == 0 {
		return ""
	}
	fmt.Fprintf(&text, "A node is due after remediation.notReadyFor, which is %s. To replace at once, run: slipway repair %s --stack %s\n",
		a.Spec.RepairRules().NotReadyFor, strings.Join(names, " "), plan.Stack)
	return text.String()
}
