package lifecycle

import (
	"context"
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/plan/machine"
)

// Everything selects all of a cluster's VMs.
func Everything(machine.Name) bool { return true }

// withInitResult counts the machine that ran kubeadm init as joined as soon as its boot agent reports success. The update
// that should have recorded this may have been killed, and init must never succeed twice.
func withInitResult(vm machine.VM) machine.VM {
	unrecorded := vm.Status.Phase == machine.Joining || vm.Status.Phase == machine.Failed
	if vm.Status.RunsInit && unrecorded && guest.Read(vm.Guestinfo).State == guest.Done {
		vm.Status.Phase = machine.Joined
	}
	return vm
}

// observeVMs lists VMs, and want must select every control plane. If none of those is recorded as joined, one whose boot agent has
// finished counts as joined: it holds the cluster's data, although a killed update did not record that.
func (o *Operator) observeVMs(ctx context.Context, want func(machine.Name) bool) ([]machine.VM, error) {
	vms, err := o.listVMs(ctx, want)
	if slices.ContainsFunc(vms, func(vm machine.VM) bool { return vm.Name.IsControlPlane() && vm.HasJoined() }) {
		return vms, err
	}
	for i, vm := range vms {
		if vm.Name.IsControlPlane() && vm.Status.Phase == machine.Joining && guest.Read(vm.Guestinfo).State == guest.Done {
			vms[i].Status.Phase = machine.Joined
		}
	}
	return vms, err
}

func (o *Operator) listVMs(ctx context.Context, want func(machine.Name) bool) ([]machine.VM, error) {
	vms, err := o.ClusterVMs.List(ctx, want)
	for i, vm := range vms {
		vms[i] = withInitResult(vm)
	}
	return slices.DeleteFunc(vms, o.willBeSetAside), err
}

// live tells whether there is a cluster to talk to.
func (o *Operator) live(ctx context.Context) (bool, error) {
	if o.Cluster.IsHosted() {
		return true, nil
	}
	vms, err := o.observeVMs(ctx, machine.Name.IsControlPlane)
	return slices.ContainsFunc(vms, machine.VM.HasJoined), err
}

func (o *Operator) listSlot(ctx context.Context, slot machine.Slot) ([]machine.VM, error) {
	return o.listVMs(ctx, func(name machine.Name) bool { return name.Slot == slot })
}

// getVM fails if the VM does not exist.
func (o *Operator) getVM(ctx context.Context, name machine.Name) (machine.VM, error) {
	vm, found, err := o.ClusterVMs.Get(ctx, name)
	if err == nil && !found {
		err = fmt.Errorf("the VM %s is gone; the next update makes another", name)
	}
	return vm, err
}
