package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/stacks"
)

// The parts of a Plan.
type (
	Forecast = forecast.Forecast
	Change   = forecast.Change
	Action   = forecast.Action
	Serving  = forecast.Serving
	Usage    = forecast.Usage
	Pool     = forecast.Pool
	Volume   = forecast.Volume
)

// The actions.
const (
	Add     = forecast.Add
	Replace = forecast.Replace
	Remove  = forecast.Remove
	Resume  = forecast.Resume
)

// Plan is what an update would do.
type Plan struct {
	Stack string `json:"stack"`
	Forecast
	// Others are the changes that make or retire no machine.
	Others []Other `json:"others"`
}

// Other is a change to one resource.
type Other struct {
	// Action is create, update, replace or delete.
	Action   string `json:"action"`
	Resource string `json:"resource"`
	// Keys are its inputs that differ.
	Keys []string `json:"keys,omitempty"`
}

// IsEmpty tells whether the update would change nothing.
func (p Plan) IsEmpty() bool { return len(p.Changes)+len(p.Others) == 0 }

// Request is an update, beyond what the stack file says.
type Request struct {
	// Replace names nodes to replace, and Restore a snapshot to rebuild a lost control plane from.
	Replace []string
	Restore string
	// SetAside names the control plane VMs that are left, which Restore keeps. They must be powered off.
	SetAside []string
	// AllowVolumeLoss adds to the setting of that name.
	AllowVolumeLoss []string
	// Refresh first reads each resource as it is now.
	Refresh bool
	// NoPolicies leaves the policy pack out. PolicyConfig is the path of its settings.
	NoPolicies   bool
	PolicyConfig string
	// Parallel is how many resources are worked on at once. Zero leaves that to Pulumi.
	Parallel int
}

func (r Request) run() automation.Run {
	return automation.Run{Refresh: r.Refresh, NoPolicies: r.NoPolicies, PolicyConfig: r.PolicyConfig, Parallel: r.Parallel, Program: stacks.Amended(func(s *components.Spec) {
		for _, name := range r.Replace {
			if !slices.Contains(s.Replace, name) {
				s.Replace = append(s.Replace, name)
			}
		}
		s.AllowVolumeLoss = slices.Concat(s.AllowVolumeLoss, r.AllowVolumeLoss)
		if r.Restore != "" {
			s.Restore = &components.Restore{Snapshot: r.Restore, SetAside: r.SetAside}
		}
	})}
}

// Plan previews an update.
func (s *Stack) Plan(ctx context.Context, request Request) (Plan, error) {
	if request.Restore != "" {
		if _, err := s.VerifyBackup(ctx, "", request.Restore); err != nil {
			return Plan{}, err
		}
	}
	foreseen, steps, err := s.engine.Preview(ctx, request.run())
	if err != nil {
		return Plan{}, err
	}
	for _, name := range request.Replace {
		if !slices.Contains(foreseen.Retired(), name) {
			return Plan{}, fmt.Errorf("the cluster %s has no machine %q; `slipway status` lists its nodes", foreseen.Cluster, name)
		}
	}
	if request.Restore != "" && !foreseen.Initializing {
		return Plan{}, refuseRestore(foreseen)
	}
	return Plan{Stack: s.Name(), Forecast: foreseen, Others: others(steps, len(foreseen.Changes) > 0)}, nil
}

func refuseRestore(foreseen Forecast) error {
	var left []string
	for _, pool := range foreseen.Pools {
		if pool.Name == spec.ControlPlanePool {
			left = pool.Nodes
		}
	}
	return fmt.Errorf("the control plane still has VMs, which may hold newer data, so nothing is restored; `slipway status` says how they are. "+
		"To go back to the snapshot all the same, run `slipway backup FILE`, power them off, and add `--set-aside %s`, which keeps them", strings.Join(left, ","))
}

// others leaves out what follows from the changes to machines, if there are any.
func others(steps []automation.Step, machinesChange bool) []Other {
	list := []Other{}
	for _, step := range steps {
		bookkeeping := strings.HasPrefix(step.Type, "pulumi:providers:") ||
			slices.Contains([]string{wire.IdentityType, wire.MachinePlanType, wire.ClusterInitType, wire.AntiAffinityRuleType}, step.Type)
		if machinesChange && (step.IsOfAMachine() || bookkeeping) || step.Op == apitype.OpDeleteReplaced {
			continue
		}
		action := string(step.Op)
		if step.Op == apitype.OpCreateReplacement {
			action = "replace"
		}
		list = append(list, Other{Action: action, Resource: step.Subject, Keys: step.Keys})
	}
	return list
}

// Up carries out the plan that the same request gave. If the cluster has changed since, so that a machine would go
// that the plan keeps, it fails before it changes anything. It takes over the lock of a run on this host that was killed.
func (s *Stack) Up(ctx context.Context, request Request, plan Plan) error {
	if plan.Stack != s.Name() {
		return fmt.Errorf("the plan is of the stack %q, not of %s", plan.Stack, s.Name())
	}
	if err := s.engine.Up(ctx, request.run(), plan.Forecast); err != nil || request.Restore == "" {
		return err
	}
	// The snapshot's name is in state now, and must not lie in wait there. Only a refresh sees that the add-ons'
	// objects are back at what the snapshot held.
	request.Restore, request.Replace, request.Refresh = "", nil, true
	return s.engine.Up(ctx, request.run(), Forecast{UnchangedCharts: plan.UnchangedCharts, SkipsCharts: plan.SkipsCharts})
}

// DestroyPlan is what a destroy would remove.
type DestroyPlan struct {
	Stack    string   `json:"stack"`
	Machines []string `json:"machines"`
	Others   []string `json:"others"`
	// Voided says what else is of no use afterwards.
	Voided []string `json:"voided"`
	// LostVolumes are those that a cluster which lives on loses with the stack's workers.
	LostVolumes []Volume `json:"lostVolumes,omitempty"`
}

// PlanDestroy previews a destroy. It fails for a cluster that is protected.
func (s *Stack) PlanDestroy(ctx context.Context) (DestroyPlan, error) {
	steps, err := s.engine.PreviewDestroy(ctx)
	doomed := DestroyPlan{Stack: s.Name(), Machines: []string{}, Others: []string{}, Voided: []string{}}
	if err != nil {
		return doomed, err
	}
	for _, step := range steps {
		if step.Type == wire.MachineType {
			doomed.Machines = append(doomed.Machines, step.Subject)
		} else if !step.IsOfAMachine() {
			doomed.Others = append(doomed.Others, step.Subject)
		}
	}
	slices.Sort(doomed.Machines)
	slices.Sort(doomed.Others)
	exported, err := s.engine.Export(ctx)
	if err != nil {
		return doomed, err
	}
	// A stack with no control plane of its own has no keys to lose.
	if cluster, api, _, err := reach(exported, ""); err == nil {
		nodes := lifecycle.GlanceAtNodes(ctx, api)
		doomed.Voided = lifecycle.Voided(cluster.Name, nodes)
	}
	doomed.LostVolumes, err = volumesLostByDestroy(ctx, exported)
	return doomed, err
}

// Destroy removes the cluster, with its etcd, and all else in the stack.
func (s *Stack) Destroy(ctx context.Context) error { return s.engine.Destroy(ctx) }
