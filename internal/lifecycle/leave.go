package lifecycle

import (
	"context"
	"errors"
	"fmt"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// Retire takes a machine out of the cluster and destroys its VM.
func (o *Operator) Retire(ctx context.Context, name machine.Name) error {
	vm, exists, err := o.Fleet.Get(ctx, name)
	if err == nil && exists {
		err = o.guardDisks(ctx, vm)
	}
	if err == nil {
		err = o.leave(ctx, name, vm, exists)
	}
	if err != nil {
		return err
	}
	if vm, exists, err = o.Fleet.Get(ctx, name); err != nil || !exists {
		return err
	}
	o.Progress(ctx, "destroying "+name.String())
	return o.Fleet.Destroy(ctx, vm)
}

// FinishControlPlane makes sure that every API server has the spec's version, since no kube-proxy or kubelet
// may be newer. It retires those without a slot, which the engine would delete only at the end of the update.
func (o *Operator) FinishControlPlane(ctx context.Context) error {
	vms, err := o.Fleet.List(ctx, machine.Name.IsControlPlane)
	if err != nil {
		return err
	}
	for _, vm := range vms {
		if vm.Name.WantedBy(o.Cluster) && vm.HasJoined() && vm.Mark.Version != o.Cluster.KubernetesVersion {
			return fmt.Errorf("%s runs %s; run `pulumi up` with no --target", vm.Name, vm.Mark.Version)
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

// Leave takes a machine out of the cluster and leaves its VM powered off. What is already gone is done.
func (o *Operator) Leave(ctx context.Context, name machine.Name) error {
	vm, exists, err := o.Fleet.Get(ctx, name)
	if err != nil {
		return err
	}
	return o.leave(ctx, name, vm, exists)
}

func (o *Operator) leave(ctx context.Context, name machine.Name, vm machine.VM, exists bool) (err error) {
	if exists && isOutside(vm) {
		return nil
	}
	if o.Cluster.IsBalancer(name.Pool) {
		if !exists {
			return nil
		}
		return o.stopBalancer(ctx, vm)
	}
	if live, err := o.live(ctx); err == nil && !live && vm.HasJoined() {
		return fmt.Errorf("%s cannot be drained while there is no control plane", name)
	} else if err != nil || !live {
		return err
	}
	vm = settle(vm)

	var release func()
	var heir quorum.Member
	if name.IsControlPlane() {
		release, heir, err = o.turnToLeave(ctx, name, vm.Status.Address)
	} else {
		release, err = o.turn(ctx, name.Pool)
	}
	if err != nil {
		return err
	}
	defer release()

	// The pods of a VM that is gone are dead, and no budget can save them.
	if exists {
		if err := o.evacuate(ctx, vm, heir); err != nil {
			return err
		}
		if err := o.stop(ctx, vm); err != nil {
			return err
		}
	}
	// A guest that was still joining may have added itself again before the power went.
	if name.IsControlPlane() && (!exists || vm.Status.Phase != machine.Joined) {
		if err := o.removeMember(ctx, name, vm.Status.Address); err != nil {
			return err
		}
	}
	if !exists {
		return o.forget(ctx, machine.VM{Name: name})
	}
	return o.markLeft(ctx, vm)
}

// forget removes what the cluster has of a machine that is off or gone.
func (o *Operator) forget(ctx context.Context, vm machine.VM) error {
	return errors.Join(o.deleteNode(ctx, vm), o.API.RevokeToken(ctx, vm.Name.String()))
}

// markLeft is the last step of leaving, for a VM that is off.
func (o *Operator) markLeft(ctx context.Context, vm machine.VM) error {
	if !o.Cluster.IsBalancer(vm.Name.Pool) {
		if err := o.forget(ctx, vm); err != nil {
			return err
		}
	}
	vm.Status.Phase = machine.Left
	return o.Fleet.Save(ctx, vm, guest.Erasure())
}

// isOutside tells whether the cluster has nothing of a VM: it was never sent a payload, or it has left.
func isOutside(vm machine.VM) bool {
	return vm.Status.Phase == machine.Cloned || vm.Status.Phase == machine.Left
}

// going marks a machine so that no plan keeps it. One that never joined must not look as if it had.
func going(vm machine.VM) machine.VM {
	joined := vm.HasJoined()
	if vm.Status.Phase = machine.Failed; joined {
		vm.Status.Phase = machine.Leaving
	}
	return vm
}

// evacuate moves the pods and the endpoint away. If that fails, the node goes back into service.
func (o *Operator) evacuate(ctx context.Context, vm machine.VM, heir quorum.Member) error {
	taken, err := o.nameIsTaken(ctx, vm)
	if err != nil {
		return err
	}
	name := vm.Name.String()
	if err := o.Fleet.Save(ctx, going(vm), nil); err != nil {
		return err
	}
	if taken {
		return o.conceal(ctx, vm)
	}
	if err = o.exposeHeir(ctx, heir); err == nil {
		err = o.API.Cordon(ctx, name)
	}
	if err == nil {
		// After the cordon, which keeps new claims' pods away.
		err = o.guardDrain(ctx, beforeEviction, vm)
	}
	if err == nil {
		// This node is cordoned, so one other is enough.
		err = o.budgetDNS(ctx, 1)
	}
	if err == nil {
		// Before the drain, which ends the pods that a listener leads to.
		err = o.conceal(ctx, vm)
	}
	if err == nil {
		o.Progress(ctx, "draining "+name)
		err = o.API.Drain(ctx, name, o.Cluster.Drain, func(blocker string) { o.Progress(ctx, "draining "+name+": "+blocker) })
	}
	if err == nil {
		// A volume may have been in the making at the cordon.
		err = o.guardDrain(ctx, afterEviction, vm)
	}
	if err == nil && vm.Name.IsControlPlane() {
		err = o.API.Withdraw(ctx, name, heir.Name)
	}
	if err != nil {
		return errors.Join(err, o.readmit(ctx, vm))
	}
	return nil
}

// readmit puts a node back into service, also one that a killed update began to drain, unless that went too far.
func (o *Operator) readmit(ctx context.Context, vm machine.VM) error {
	resumed := vm.Status.Phase == machine.Leaving
	if !vm.HasJoined() || resumed && !vm.PoweredOn {
		return nil
	}
	ctx, cancel := afterwards(ctx)
	defer cancel()
	name := vm.Name.String()
	if resumed && vm.Name.IsControlPlane() {
		members, err := o.Etcd.Members(ctx)
		if _, found := members.Find(name, vm.Status.Address); err != nil || !found {
			return err
		}
	}
	if err := errors.Join(o.API.Readmit(ctx, name), o.expose(ctx, vm)); err != nil {
		return err
	}
	vm.Status.Phase = machine.Joined
	return o.Fleet.Save(ctx, vm, nil)
}

// stop removes the member while it still votes, since of two members each needs the other to agree.
func (o *Operator) stop(ctx context.Context, vm machine.VM) error {
	if vm.Name.IsControlPlane() {
		if err := o.removeMember(ctx, vm.Name, vm.Status.Address); err != nil {
			return err
		}
	}
	o.Progress(ctx, "powering off "+vm.Name.String())
	return o.Fleet.PowerOff(ctx, vm)
}
