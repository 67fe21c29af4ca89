package lifecycle

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/plan/machine"
)

// slotsFilledFor is how long the finding that every slot is filled holds for further deletions of a scale-in. A drain takes longer.
const slotsFilledFor = 10 * time.Second

// DeleteNodeResource handles the deletion of a Node resource. It does nothing if a later resource has claimed the VM, as
// after `pulumi up --replace`.
func (o *Operator) DeleteNodeResource(ctx context.Context, name machine.Name, claim int) error {
	if vm, _, err := o.ClusterVMs.Get(ctx, name); err != nil || vm.Status.Claims > claim {
		return err
	}
	if err := o.checkReplaced(ctx, name); err != nil {
		return err
	}
	return o.Leave(ctx, name)
}

// DeleteMachineResource handles the deletion of a Machine resource that the program no longer declares.
func (o *Operator) DeleteMachineResource(ctx context.Context, name machine.Name) error {
	if err := o.checkReplaced(ctx, name); err != nil {
		return err
	}
	vm, exists, err := o.ClusterVMs.Get(ctx, name)
	if err != nil {
		return err
	}
	// The VM has already left the stack's state, so no later plan may keep it, even if the drain below fails.
	if exists && !isOutsideCluster(vm) {
		vm.Status.Superseded = true
		if err := o.ClusterVMs.Save(ctx, vm, nil); err != nil {
			return err
		}
	}
	return o.Retire(ctx, name)
}

// Discard handles the deletion of a Machine resource in a destroy. It destroys the VM only if that is safe
// without asking the cluster, which may be down. Teardown destroys the others.
func (o *Operator) Discard(ctx context.Context, name machine.Name) error {
	vm, exists, err := o.ClusterVMs.Get(ctx, name)
	if err != nil || !exists || !isOutsideCluster(vm) {
		return err
	}
	return o.ClusterVMs.Destroy(ctx, vm)
}

// checkReplaced refuses to remove a serving machine that has no working successor. No plan asks for that, but
// --target and --continue-on-error can.
func (o *Operator) checkReplaced(ctx context.Context, name machine.Name) error {
	if !name.WantedBy(o.Cluster) {
		return o.checkOtherSlotsFilled(ctx, name)
	}
	vms, err := o.listSlot(ctx, name.Slot)
	if err != nil {
		return err
	}
	vms = slices.DeleteFunc(vms, func(vm machine.VM) bool {
		return vm.Status.Phase != machine.Joined || vm.Name != name && vm.Status.Unverified
	})
	if len(vms) == 1 && vms[0].Name == name {
		return fmt.Errorf("%s is serving and has no successor; to remove it lower replicas, to replace it name it in replace, "+
			"and update the whole stack, with no --target", name)
	}
	return nil
}

// checkOtherSlotsFilled keeps a machine whose slot is gone until every other slot is filled. So a renamed pool's old
// nodes stay until the new ones have joined.
func (o *Operator) checkOtherSlotsFilled(ctx context.Context, name machine.Name) error {
	if vm, exists, err := o.ClusterVMs.Get(ctx, name); err != nil || !exists || isOutsideCluster(vm) {
		return err
	}
	began := time.Now()
	if seen := o.slotsFilledAt.Load(); seen != nil && began.Sub(*seen) < slotsFilledFor {
		return nil
	}
	vms, err := o.observeVMs(ctx, Everything)
	if err != nil || !slices.ContainsFunc(vms, func(vm machine.VM) bool { return vm.Name == name && vm.Status.Phase == machine.Joined }) {
		return err
	}
	filled := map[machine.Slot]bool{}
	for _, vm := range vms {
		if vm.HasJoined() && !vm.Status.Unverified {
			filled[vm.Name.Slot] = true
		}
	}
	for _, pool := range o.Cluster.Pools() {
		for _, index := range pool.Slots() {
			if !filled[machine.Slot{Pool: pool.Name, Index: index}] {
				return fmt.Errorf("%s stays until %s has all its nodes; fix what failed, and run the update again", name, pool.Field)
			}
		}
	}
	o.slotsFilledAt.Store(&began)
	return nil
}
