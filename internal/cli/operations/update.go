package operations

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/stacks"
)

// Request is an update, beyond what the stack's settings say.
type Request struct {
	// Cluster names the one that Replace, Restore and AllowVolumeLoss are meant for. The update is always of the whole stack.
	Cluster string
	// Replace names nodes to replace, and Restore a snapshot to rebuild a lost control plane from.
	Replace []string
	Restore string
	// IdentityFile has the key that opens Restore, if that is an encrypted backup.
	IdentityFile string
	// SetAside names the control plane VMs that are left, which Restore keeps. They must be powered off.
	SetAside []string
	// AllowVolumeLoss adds to the setting of that name.
	AllowVolumeLoss []string
	// KeepHealthy rebuilds what is gone or broken, and replaces or removes no healthy machine, whatever the settings say.
	KeepHealthy bool
	// Pools, if any, are the only ones whose working machines change. The control plane is "cp".
	Pools []string
	// Nodes, unless 0, is the most working machines that are replaced, in the whole stack.
	Nodes int
	// Scale resizes worker pools, by their names.
	Scale map[string]override.Scale
	// Refresh first reads each resource as it is now.
	Refresh bool
	// NoPolicies leaves the policy pack out. PolicyConfig is the path of its settings.
	NoPolicies   bool
	PolicyConfig string
	// Parallel is how many resources are worked on at once. Zero leaves that to Pulumi.
	Parallel int
}

// run aims a restore at one cluster.
func (s *Stack) run(ctx context.Context, r Request) (automation.Run, error) {
	run := automation.Run{
		Program: stacks.Run, Override: override.Override{Cluster: r.Cluster, Replace: r.Replace, AllowVolumeLoss: r.AllowVolumeLoss},
		Refresh: r.Refresh, NoPolicies: r.NoPolicies, PolicyConfig: r.PolicyConfig, Parallel: r.Parallel,
	}
	run.Override.KeepHealthy = r.KeepHealthy
	run.Override.Pools, run.Override.Nodes, run.Override.Scale = r.Pools, r.Nodes, r.Scale
	if err := r.checkScope(); err != nil || r.Restore == "" {
		return run, err
	}
	cluster, err := s.findRestorable(ctx, r.Cluster)
	if err != nil {
		return run, err
	}
	run.Override.Cluster = cluster.Name
	run.Override.Restore, err = r.restoreSettings()
	return run, err
}

// Plan previews an update of the project's program, or of Slipway's own if the project has none.
func (s *Stack) Plan(ctx context.Context, request Request) (Plan, error) {
	run, err := s.run(ctx, request)
	if err != nil {
		return Plan{}, err
	}
	if request.Refresh {
		if err := s.refuseStopped(ctx); err != nil {
			return Plan{}, err
		}
	}
	if err := s.checkRestorable(ctx, request.Cluster, run.Override.Restore); err != nil {
		return Plan{}, err
	}
	preview, err := s.engine.Preview(ctx, run)
	if shares, exceeded := shareNodes(request.Nodes, preview.Forecasts); err == nil && exceeded {
		run.Override.NodeShares = shares
		preview, err = s.engine.Preview(ctx, run)
	}
	if err != nil {
		return Plan{}, err
	}
	if err := s.completeRemovals(ctx, preview.Forecasts); err != nil {
		return Plan{}, err
	}
	plan := newPlan(s.Name(), preview)
	if err := plan.checkFollows(run.Override); err != nil {
		return Plan{}, err
	}
	return plan, nil
}

// checkFollows refuses a plan that does not do what was asked for.
func (p Plan) checkFollows(asked override.Override) error {
	meant := slices.IndexFunc(p.forecasts(), func(f Forecast) bool { return f.Cluster == asked.Cluster })
	if asked.Cluster != "" && meant < 0 {
		return fmt.Errorf("the stack has no cluster %q; `slipway status` names its clusters", asked.Cluster)
	}
	if err := p.checkPools(asked.Pools); err != nil {
		return err
	}
	retired := p.Retired()
	for _, name := range asked.Replace {
		switch {
		case slices.Contains(retired, name), p.rebuilds(name):
		case p.Unplanned:
			return fmt.Errorf("%s cannot be replaced before the machines can be planned; run `slipway up` first", name)
		default:
			return fmt.Errorf("the stack %s has no machine %q; `slipway status` lists its nodes", p.Stack, name)
		}
	}
	if asked.Restore != nil && !p.forecasts()[meant].Initializing && !p.forecasts()[meant].ResumesRestore {
		return refuseRestore(p.forecasts()[meant])
	}
	return nil
}

// rebuilds tells whether a machine's slot has no VM, and gets a new one.
func (p Plan) rebuilds(text string) bool {
	for _, f := range p.forecasts() {
		name, ours := machine.ParseName(f.Cluster, text)
		fills := func(change Change) bool {
			added, _ := machine.ParseName(f.Cluster, change.Node)
			return change.Action == Add && added.Succeeds(name)
		}
		if ours && slices.ContainsFunc(f.Changes, fills) {
			return true
		}
	}
	return false
}

func refuseRestore(f Forecast) error {
	if f.Unplanned {
		return fmt.Errorf("%s cannot be restored before its machines can be planned; `slipway plan` says what they wait for", f.Cluster)
	}
	var left []string
	for _, pool := range f.Pools {
		if pool.Name == spec.ControlPlanePool {
			left = pool.Nodes
		}
	}
	return fmt.Errorf("the control plane still has VMs, which may hold newer data, so nothing is restored; `slipway status` says how they are. "+
		"If a restore was interrupted, `slipway up` finishes it. "+
		"To go back to the snapshot all the same, run `slipway backup FILE`, power them off, and add `--set-aside %s`, which keeps them",
		strings.Join(left, ","))
}

// Up carries out the plan that the same request gave. If a cluster has changed since, so that a machine would go that the
// plan keeps, it fails before it changes that cluster. It takes over the lock of a run on this host that was killed.
func (s *Stack) Up(ctx context.Context, request Request, plan Plan) error {
	if plan.Stack != s.Name() {
		return fmt.Errorf("the plan is of the stack %q, not of %s", plan.Stack, s.Name())
	}
	run, err := s.run(ctx, request)
	if err != nil {
		return err
	}
	run.Override.NodeShares, _ = shareNodes(request.Nodes, plan.forecasts())
	if err := s.engine.Up(ctx, run, plan.forecasts()...); err != nil || request.Restore == "" {
		return err
	}
	// A second update takes the snapshot's name out of state. Only a refresh sees that the add-ons' objects are back at
	// what the snapshot held.
	run.Override.Restore, run.Override.Replace = nil, nil
	if request.Nodes > 0 {
		// No cluster has a share left.
		run.Override.NodeShares = map[string]int{}
	}
	run.Refresh, run.RefreshApart = false, true
	return s.engine.Up(ctx, run, plan.retiringNothing()...)
}

// retiringNothing is the approval of an update that follows the plan's own.
func (p Plan) retiringNothing() (approved []Forecast) {
	for _, f := range p.forecasts() {
		approved = append(approved, Forecast{Cluster: f.Cluster, UnchangedCharts: f.UnchangedCharts, SkipsCharts: f.SkipsCharts})
	}
	return approved
}
