package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"
	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

// A recovery marks every VM with a new owner. A state with an earlier one is fenced: it changes nothing any more.

const concurrentMarks = 8

// fencedVMs fails every read that shows a later owner, and ends the step that made it. So that step takes the error for
// no fault of its machine's, and undoes nothing.
type fencedVMs struct {
	ClusterVMs
	owner string
}

// stopStep holds the context.CancelCauseFunc of a step in its context.
type stopStep struct{}

func (s *session) clusterVMsOf(name string, identity pki.Identity) ClusterVMs {
	return fencedVMs{s.vcenter.ClusterVMs(name, identity.ID), identity.Owner}
}

func (f fencedVMs) List(ctx context.Context, want func(machine.Name) bool) ([]machine.VM, error) {
	vms, err := f.ClusterVMs.List(ctx, want)
	if err != nil {
		return nil, err
	}
	return vms, f.check(ctx, vms)
}

func (f fencedVMs) Get(ctx context.Context, name machine.Name) (machine.VM, bool, error) {
	vm, exists, err := f.ClusterVMs.Get(ctx, name)
	if err != nil {
		return vm, exists, err
	}
	return vm, exists, f.check(ctx, []machine.VM{vm})
}

func (f fencedVMs) check(ctx context.Context, vms []machine.VM) error {
	err := machine.CheckOwner(vms, f.owner)
	if stop, inStep := ctx.Value(stopStep{}).(context.CancelCauseFunc); inStep && err != nil {
		stop(err)
	}
	return err
}

// readFence reads the few VMs that a recovery marks first, so that a step's cost does not grow with the cluster.
func readFence(ctx context.Context, clusterVMs ClusterVMs) ([]machine.VM, error) {
	var lowest string
	vms, err := clusterVMs.List(ctx, func(name machine.Name) bool {
		if lowest == "" || name.String() < lowest {
			lowest = name.String()
		}
		return name.IsFirstFenced()
	})
	if err != nil || len(vms) > 0 {
		return vms, err
	}
	// The pools of an external control plane may have lost their first slots. raiseFence then begins with this one.
	vms, err = clusterVMs.List(ctx, func(name machine.Name) bool { return name.String() == lowest })
	if err != nil || len(vms) > 0 && !vms[0].Disconnected {
		return vms, err
	}
	return clusterVMs.List(ctx, lifecycle.Everything)
}

// checkFence comes before each of the lifecycle provider's changes. With no program, a deletion is part of a destroy.
func (l *lifecycleProvider) checkFence(ctx context.Context) error {
	vms, err := readFence(ctx, l.clusterVMs)
	if err != nil {
		return err
	}
	// An update with --target may have made no plan.
	if l.hasProgram.Load() {
		return checkStarted(ctx, l.clusterVMs, vms)
	}
	return checkRecoveryFinished(vms, l.identity.Owner)
}

// checkRecoveryFinished keeps somebody who only wants to clear a failed recovery away from destroying the cluster.
func checkRecoveryFinished(vms []machine.VM, owner string) error {
	if !machine.IsRecovering(vms, owner) {
		return nil
	}
	return fmt.Errorf("the recovery of %s has not finished, and a destroy would take the cluster with it. Run `slipway recover` again. "+
		"To give up only this state, use `pulumi stack rm --force --preserve-config`, which destroys nothing", vms[0].Name.Cluster)
}

// checkOwner serves wire.OwnerFunction.
func (l *planningProvider) checkOwner(ctx context.Context, req p.InvokeRequest) error {
	question, err := decode[wire.OwnerQuestion](req.Args)
	if err != nil {
		return err
	}
	return l.run(ctx, "", func(ctx context.Context) error {
		_, err := readFence(ctx, l.plan.clusterVMsOf(question.Name, pki.Identity{ID: question.ClusterID, Owner: question.Owner}))
		return err
	})
}

// raiseFence gives the VMs a new owner. One that vCenter cannot reach is left out, since the old state cannot reach it either.
func raiseFence(ctx context.Context, clusterVMs ClusterVMs, vms []machine.VM, ownership machine.Ownership) error {
	reachable := slices.DeleteFunc(slices.Clone(vms), func(vm machine.VM) bool { return vm.Disconnected })
	if len(reachable) == 0 && len(vms) > 0 {
		return errors.New("vCenter has lost touch with every VM of the cluster; reconnect their hosts, or remove them from the inventory")
	}
	isFirst := func(vm machine.VM) bool { return vm.Name.IsFirstFenced() }
	if !slices.ContainsFunc(reachable, isFirst) {
		// The pools of an external control plane may have lost their first slots.
		isFirst = func(vm machine.VM) bool { return vm.Name == reachable[0].Name }
	}
	for _, vm := range reachable {
		if !isFirst(vm) {
			continue
		}
		if err := clusterVMs.SetOwner(ctx, vm, ownership); err != nil {
			return err
		}
	}
	ownership.Unfinished = false
	var group errgroup.Group
	group.SetLimit(concurrentMarks)
	for _, vm := range reachable {
		if !isFirst(vm) {
			group.Go(func() error { return clusterVMs.SetOwner(ctx, vm, ownership) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	// Another recovery may have begun meanwhile.
	vms, err := clusterVMs.List(ctx, lifecycle.Everything)
	if err != nil {
		return err
	}
	return machine.CheckOwner(vms, ownership.Owner)
}
