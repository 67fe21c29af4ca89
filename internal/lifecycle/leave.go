package lifecycle

import (
	"context"
	"errors"
	"fmt"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/plan/machine"
)

// Retire takes a machine out of the cluster and destroys its VM.
func (o *Operator) Retire(ctx context.Context, name machine.Name) error {
	vm, exists, err := o.ClusterVMs.Get(ctx, name)
	if err != nil {
		return err
	}
	if exists {
		if err := o.checkVolumesBeforeDestroy(ctx, vm); err != nil {
			return err
		}
	}
	if err := o.leave(ctx, name, vm, exists); err != nil {
		return err
	}
	// A node that joined unobserved took pods until its cordon, and its drain has looked for no volume.
	unchecked := !isOutsideCluster(vm) && !withInitResult(vm).HasJoined()
	vm, exists, err = o.ClusterVMs.Get(ctx, name)
	if err != nil || !exists {
		return err
	}
	if unchecked {
		if err := o.checkVolumesBeforeDestroy(ctx, vm); err != nil {
			return err
		}
	}
	o.Progress(ctx, "destroying "+name.String())
	return o.ClusterVMs.Destroy(ctx, vm)
}

// FinishControlPlane makes sure that every API server has the spec's version, since no kube-proxy or kubelet may be newer. It also
// retires the control planes whose slots are gone, which the engine would delete only at the end of the update.
func (o *Operator) FinishControlPlane(ctx context.Context) error {
	vms, err := o.ClusterVMs.List(ctx, machine.Name.IsControlPlane)
	if err != nil {
		return err
	}
	for _, vm := range vms {
		if vm.Name.WantedBy(o.Cluster) && vm.HasJoined() && vm.Mark.Version != o.Cluster.KubernetesVersion {
			return fmt.Errorf("%s runs %s; update the whole stack, with no --target", vm.Name, vm.Mark.Version)
		}
	}
	for _, vm := range vms {
		if !vm.Name.WantedBy(o.Cluster) {
			if err := o.Retire(ctx, vm.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

// Leave takes a machine out of the cluster and leaves its VM powered off. It skips the steps that are already done.
func (o *Operator) Leave(ctx context.Context, name machine.Name) error {
	vm, exists, err := o.ClusterVMs.Get(ctx, name)
	if err != nil {
		return err
	}
	return o.leave(ctx, name, vm, exists)
}

func (o *Operator) leave(ctx context.Context, name machine.Name, vm machine.VM, exists bool) error {
	if exists && isOutsideCluster(vm) {
		return nil
	}
	if o.Cluster.IsBalancer(name.Pool) {
		if !exists {
			return nil
		}
		return o.stopBalancer(ctx, vm)
	}
	live, err := o.live(ctx)
	if err != nil {
		return err
	}
	if !live {
		if vm.HasJoined() {
			return fmt.Errorf("%s cannot be drained while there is no control plane", name)
		}
		return nil
	}
	vm = withInitResult(vm)
	vm.Name = name

	passage, leaderCandidate, err := o.passGates(ctx, vm, exists)
	if err != nil {
		return err
	}
	defer passage.Release()

	// A VM that is gone needs no drain: its pods are dead, whatever their disruption budgets say.
	if exists {
		if err := o.evacuate(ctx, vm, passage, leaderCandidate); err != nil {
			return err
		}
		if err := o.removeMemberAndPowerOff(ctx, vm); err != nil {
			return err
		}
	}
	// A guest that was still joining may have added its member again just before it was powered off.
	if name.IsControlPlane() && (!exists || vm.Status.Phase != machine.Joined) {
		if err := o.removeMember(ctx, name, vm.Status.Address); err != nil {
			return err
		}
	}
	if err := passage.Finish(ctx); err != nil {
		return err
	}
	if !exists {
		return o.deleteNodeAndToken(ctx, vm)
	}
	return o.markLeft(ctx, vm)
}

// deleteNodeAndToken is for a machine that is powered off or gone.
func (o *Operator) deleteNodeAndToken(ctx context.Context, vm machine.VM) error {
	return errors.Join(o.deleteNode(ctx, vm), o.API.RevokeToken(ctx, vm.Name.String()))
}

// markLeft is the last step of leaving, for a VM that is off.
func (o *Operator) markLeft(ctx context.Context, vm machine.VM) error {
	if !o.Cluster.IsBalancer(vm.Name.Pool) {
		if err := o.deleteNodeAndToken(ctx, vm); err != nil {
			return err
		}
	}
	vm.Status.Phase = machine.Left
	return o.ClusterVMs.Save(ctx, vm, guest.Erasure())
}

// isOutsideCluster tells whether the cluster holds nothing of a VM, because it was never sent a payload or has left.
func isOutsideCluster(vm machine.VM) bool {
	return vm.Status.Phase == machine.Cloned || vm.Status.Phase == machine.Left
}

// markedForRemoval returns the VM in a phase that no plan keeps. One that never joined must not look as if it had.
func markedForRemoval(vm machine.VM) machine.VM {
	if vm.HasJoined() {
		vm.Status.Phase = machine.Leaving
	} else {
		vm.Status.Phase = machine.Failed
	}
	return vm
}

// removeMemberAndPowerOff removes the etcd member before the power-off, while it still votes: of two members, both must agree to the removal.
func (o *Operator) removeMemberAndPowerOff(ctx context.Context, vm machine.VM) error {
	if vm.Name.IsControlPlane() {
		if err := o.removeMember(ctx, vm.Name, vm.Status.Address); err != nil {
			return err
		}
	}
	o.Progress(ctx, "powering off "+vm.Name.String())
	return o.ClusterVMs.PowerOff(ctx, vm)
}
