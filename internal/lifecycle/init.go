package lifecycle

import (
	"context"
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
)

// Init runs kubeadm init on a machine, or restores the spec's snapshot there. It does nothing if the cluster already runs. initialized
// says that the stack's state records an earlier init, after which only a restore may start the cluster again.
func (o *Operator) Init(ctx context.Context, name machine.Name, initialized bool) error {
	if err := o.SetAside(ctx); err != nil {
		return err
	}
	vms, err := o.observeVMs(ctx, Everything)
	if err != nil {
		return err
	}
	for _, other := range vms {
		if other.Name != name && other.Name.IsControlPlane() && other.HasJoined() {
			return nil
		}
	}
	vm, err := o.getVM(ctx, name)
	if err != nil || vm.HasJoined() {
		return err
	}
	for _, other := range vms {
		if other.Name != name && other.Status.RunsInit {
			return fmt.Errorf("%s was told to start this cluster and still exists; update the whole stack, with no --target", other.Name)
		}
		if other.Name != name && other.HasJoined() && !o.Cluster.IsBalancer(other.Name.Pool) {
			initialized = true
		}
	}

	pool, _ := o.Cluster.Pool(spec.ControlPlanePool)
	b := &boot{Operator: o, name: name, pool: pool.At(name.Index), runsInit: true, vm: vm}
	if o.Cluster.Restore != nil {
		b.snapshot, err = o.offerSnapshot(ctx)
		if err != nil {
			return err
		}
		defer o.withdrawSnapshot(ctx, b.snapshot)
	} else if initialized || o.isRecovered() && !withInitResult(vm).HasJoined() {
		return planner.LostControlPlane
	}
	if !vm.Status.RunsInit {
		if err := o.checkEndpointUnused(ctx); err != nil {
			return err
		}
	}
	// The status is saved before the payload is sent, so that a later run knows of every init that may have started.
	b.vm.Status.RunsInit = true
	b.vm.Status.Phase = machine.Joining
	b.vm.Status.APIAddress = o.unstatedAPIAddress()
	if err := o.ClusterVMs.Save(ctx, b.vm, nil); err != nil {
		return err
	}
	return b.run(ctx, o.Cluster.Bootstrap.Timeout.Std())
}

// checkAPIDown is for callers that see no control plane VM. It fails if the cluster's API answers all the same.
func (o *Operator) checkAPIDown(ctx context.Context) error {
	if apiAnswers(ctx, o.API) {
		return errControlPlaneHidden
	}
	return ctx.Err()
}

// InitState is the state of a cluster that was initialised by an earlier update.
type InitState int

const (
	// Running means that there is nothing to do.
	Running InitState = iota
	// Unclaimed means that the update stopped before any Node resource was created, perhaps while it installed the pod network.
	Unclaimed
	// Lost means that no control plane is left, so Init must restore one.
	Lost
)

// InitState fails for a cluster that is lost and has no snapshot to be restored from.
func (o *Operator) InitState(ctx context.Context) (InitState, error) {
	vms, err := o.ClusterVMs.List(ctx, machine.Name.IsControlPlane)
	if err != nil {
		return Running, err
	}
	vms = slices.DeleteFunc(vms, o.willBeSetAside)
	joined := slices.ContainsFunc(vms, machine.VM.HasJoined)
	switch {
	// The first VM that a Node resource claims need not be the one that ran init.
	case joined && slices.ContainsFunc(vms, func(vm machine.VM) bool { return vm.Status.Claims > 0 }):
		return Running, nil
	case joined:
		return Unclaimed, nil
	case o.Cluster.Restore != nil:
		return Lost, nil
	}
	if live, err := o.live(ctx); live || err != nil {
		return Running, err
	}
	return Lost, planner.LostControlPlane
}
