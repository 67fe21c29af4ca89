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

// What differs when something else runs the control plane.

const externalField = "controlPlane.external"

// examineExternal is examine. Until a node has joined, the control plane may still be on its way, and
// AwaitExternal does the checks.
func (o *Operator) examineExternal(ctx context.Context, in *planner.Input) (problems spec.Problems, err error) {
	if !in.HasNodes() {
		if _, silent := o.API.Answering(ctx); silent != nil {
			return nil, ctx.Err()
		}
	}
	moved := slices.ContainsFunc(in.VMs, func(vm machine.VM) bool {
		return vm.HasJoined() && vm.Status.APIAddress != nil && vm.Status.APIAddress.Authority != o.APIAddress.Authority
	})
	if !moved && !in.NeedsHealth() {
		return nil, nil
	}
	if in.Health, err = wait.Value(ctx, healthTimeout, o.health); err != nil {
		problems.Add(externalField, "no machine can change while the control plane does not answer: "+err.Error(),
			"bring it back, or give a kubeconfig that is still valid")
		return problems, nil
	}
	// A cluster may renew its CA, and then still knows our nodes.
	if moved && !slices.ContainsFunc(in.VMs, func(vm machine.VM) bool { return in.Health.Nodes[vm.Name.String()].ProviderID == vm.ProviderID() }) {
		problems.Add(externalField, "leads to another cluster than the one that the nodes joined",
			"put it back, or destroy this stack first")
		return problems, nil
	}
	return nil, o.letHealthSettle(ctx, in)
}

// AwaitExternal returns once nodes can join.
func (o *Operator) AwaitExternal(ctx context.Context) error {
	timeout := o.Cluster.ControlPlane.External.Timeout
	o.Progress(ctx, "waiting for the API at "+o.APIAddress.PublicURL())
	err := wait.For(ctx, timeout.Std(), func(ctx context.Context) error {
		if err := o.API.CheckJoinable(ctx); err != nil {
			return err
		}
		return o.checkExternal(ctx)
	})
	if errors.Is(err, wait.ErrTimeout) {
		return spec.Problem{
			Field: externalField, Message: fmt.Sprintf("waiting %s for the control plane at %s %s", timeout, o.APIAddress.PublicURL(), err),
			Remedy: "check that it runs and can be reached from here, or raise " + externalField + ".timeout",
		}
	}
	return err
}

func (o *Operator) checkExternal(ctx context.Context) error {
	version, err := o.API.Version(ctx)
	if err != nil {
		return err
	}
	return wait.Final(planner.CheckSkew(o.Cluster, version).Err())
}

// RemoveAllNodes takes all of the stack's nodes out of a control plane that lives on, and leaves their VMs powered off.
func (o *Operator) RemoveAllNodes(ctx context.Context) error {
	vms, err := o.Fleet.List(ctx, Everything)
	if err != nil {
		return err
	}
	// With no VM left, at most dead Nodes remain, which are no reason to wait for a control plane that may be gone.
	if vms = slices.DeleteFunc(vms, isOutside); len(vms) == 0 {
		if _, silent := o.API.Answering(ctx); silent != nil {
			return ctx.Err()
		}
		return o.forgetLost(ctx, Everything)
	}
	nodes, err := wait.Value(ctx, healthTimeout, o.API.Nodes)
	if err != nil {
		return err
	}
	ours := slices.DeleteFunc(slices.Clone(vms), func(vm machine.VM) bool { return nodes[vm.Name.String()].IsStrangerTo(vm) })
	// With no other worker the pods have nowhere to go, and a budget would hold them for ever.
	refuge := false
	for _, node := range nodes {
		refuge = refuge || node.Foreign && node.Ready && !node.ControlPlane
	}
	// None is stopped until all are empty.
	if err := o.empty(ctx, ours, refuge); err != nil {
		ctx, cancel := afterwards(ctx)
		defer cancel()
		return errors.Join(err, forAll(ctx, ours, func(ctx context.Context, vm machine.VM) error { return o.API.Readmit(ctx, vm.Name.String()) }))
	}
	if err := forAll(ctx, vms, o.stop); err != nil {
		return err
	}
	if err := forAll(ctx, vms, o.markLeft); err != nil {
		return err
	}
	return o.forgetLost(ctx, Everything)
}

// empty cordons all the nodes first, so that no pod moves twice.
func (o *Operator) empty(ctx context.Context, vms []machine.VM, drain bool) error {
	var names []machine.Name
	for _, vm := range vms {
		names = append(names, vm.Name)
	}
	// The first look spares the nodes a cordon, and the second sees a volume that was bound meanwhile.
	if err := o.checkVolumes(ctx, beforeEviction, planner.InDestroy, names...); err != nil {
		return err
	}
	if err := forAll(ctx, vms, func(ctx context.Context, vm machine.VM) error { return o.API.Cordon(ctx, vm.Name.String()) }); err != nil {
		return err
	}
	if err := o.checkVolumes(ctx, beforeEviction, planner.InDestroy, names...); err != nil || !drain {
		return err
	}
	err := forAll(ctx, vms, func(ctx context.Context, vm machine.VM) error {
		return o.API.Drain(ctx, vm.Name.String(), o.Cluster.Drain, func(blocker string) { o.Progress(ctx, "draining "+vm.Name.String()+": "+blocker) })
	})
	if err != nil {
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
