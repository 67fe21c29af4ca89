package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
)

// This file has what differs when something other than Slipway runs the control plane.

// readExternalHealth fills in the health of an external control plane, if the plan needs it. Until a node has joined, that
// control plane need not exist yet, and the checks are left to AwaitExternal.
func (o *Operator) readExternalHealth(ctx context.Context, in *planner.Input) (problems spec.Problems, err error) {
	if !in.HasNodes() && !apiAnswers(ctx, o.API) {
		return nil, ctx.Err()
	}
	caChanged := slices.ContainsFunc(in.VMs, func(vm machine.VM) bool {
		return vm.HasJoined() && vm.Status.APIAddress != nil && vm.Status.APIAddress.Authority != o.APIAddress.Authority
	})
	if !caChanged && !in.NeedsHealth() {
		return nil, nil
	}
	in.Health, err = wait.Value(ctx, healthTimeout, o.health)
	if err != nil {
		return spec.Problems{o.diagnose(ctx, *in, err)}, nil
	}
	// A cluster that has only rotated its CA still has our Nodes.
	hasNode := func(vm machine.VM) bool { return in.Health.Nodes[vm.Name.String()].ProviderID == vm.ProviderID() }
	if caChanged && !slices.ContainsFunc(in.VMs, hasNode) {
		problems.Add(spec.ExternalField, "leads to another cluster than the one that the nodes joined",
			"put it back, or destroy this stack first")
		return problems, nil
	}
	return nil, o.awaitStableHealth(ctx, in)
}

// AwaitExternal returns once nodes can join.
func (o *Operator) AwaitExternal(ctx context.Context) error {
	timeout := o.Cluster.ControlPlane.External.Timeout
	o.Progress(ctx, "waiting for the API at "+o.APIAddress.PublicURL())
	vms, err := o.ClusterVMs.List(ctx, Everything)
	if err != nil {
		return err
	}
	// The planner has checked the other pools, and knows which of them are held back.
	nodeless := slices.DeleteFunc(o.Cluster.Workers(), func(pool spec.Pool) bool {
		return slices.ContainsFunc(vms, func(vm machine.VM) bool { return vm.Name.Pool == pool.Name && vm.HasJoined() })
	})
	err = wait.For(ctx, timeout.Std(), func(ctx context.Context) error {
		if err := o.API.CheckJoinable(ctx); err != nil {
			return err
		}
		return o.checkExternal(ctx, nodeless...)
	})
	if errors.Is(err, wait.ErrTimeout) {
		return spec.Problem{
			Field:   spec.ExternalField,
			Message: fmt.Sprintf("waiting %s for the control plane at %s %s", timeout, o.APIAddress.PublicURL(), err),
			Remedy:  "check that it runs and can be reached from here, or raise " + spec.ExternalField + ".timeout",
		}
	}
	return err
}

func (o *Operator) checkExternal(ctx context.Context, pools ...spec.Pool) error {
	version, err := o.API.Version(ctx)
	if err != nil {
		return err
	}
	return wait.Final(planner.CheckSkew(o.Cluster, pools, version).Err())
}

// RemoveAllNodes takes all of the stack's nodes out of a control plane that lives on, and leaves their VMs powered off.
func (o *Operator) RemoveAllNodes(ctx context.Context) error {
	vms, err := o.ClusterVMs.List(ctx, Everything)
	if err != nil {
		return err
	}
	// With no VM left, at most dead Nodes remain, which are no reason to wait for a control plane that may be gone.
	vms = slices.DeleteFunc(vms, isOutsideCluster)
	if len(vms) == 0 {
		if !apiAnswers(ctx, o.API) {
			return ctx.Err()
		}
		return o.deleteOrphanedNodes(ctx, Everything)
	}
	nodes, err := wait.Value(ctx, healthTimeout, o.API.Nodes)
	if err != nil {
		return err
	}
	ours := slices.DeleteFunc(slices.Clone(vms), func(vm machine.VM) bool { return nodes[vm.Name.String()].IsForeignTo(vm) })
	// With no other worker the pods have nowhere to go, and a budget would hold them for ever.
	hasOtherWorker := false
	for _, node := range nodes {
		if node.Foreign && node.Ready && !node.ControlPlane {
			hasOtherWorker = true
		}
	}
	// No VM is powered off until all are drained.
	if err := o.drainAll(ctx, ours, hasOtherWorker); err != nil {
		ctx, cancel := cleanupContext(ctx)
		defer cancel()
		uncordon := func(ctx context.Context, vm machine.VM) error { return o.API.Readmit(ctx, vm.Name.String()) }
		return errors.Join(err, forAll(ctx, ours, uncordon))
	}
	if err := forAll(ctx, vms, o.removeMemberAndPowerOff); err != nil {
		return err
	}
	if err := forAll(ctx, vms, o.markLeft); err != nil {
		return err
	}
	return o.deleteOrphanedNodes(ctx, Everything)
}

// drainAll cordons all the nodes before it drains any, so that no pod moves twice.
func (o *Operator) drainAll(ctx context.Context, vms []machine.VM, drain bool) error {
	var names []machine.Name
	for _, vm := range vms {
		names = append(names, vm.Name)
	}
	// Volumes are checked before the cordon, so that a refusal changes nothing, and after it, for one that was bound meanwhile.
	if err := o.checkVolumes(ctx, beforeEviction, planner.InDestroy, names...); err != nil {
		return err
	}
	cordon := func(ctx context.Context, vm machine.VM) error { return o.API.Cordon(ctx, vm.Name.String()) }
	if err := forAll(ctx, vms, cordon); err != nil {
		return err
	}
	if err := o.checkVolumes(ctx, beforeEviction, planner.InDestroy, names...); err != nil || !drain {
		return err
	}
	if err := forAll(ctx, vms, o.drain); err != nil {
		return err
	}
	return o.checkVolumes(ctx, afterEviction, planner.InDestroy, names...)
}

func forAll(ctx context.Context, vms []machine.VM, step func(context.Context, machine.VM) error) error {
	var group errgroup.Group
	group.SetLimit(concurrentDestroys)
	for _, vm := range vms {
		group.Go(func() error { return step(ctx, vm) })
	}
	return group.Wait()
}
