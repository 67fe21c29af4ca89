package lifecycle

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/plan/machine"
)

// wholeFor is how long one reading of every VM serves the deletions of a scale-in. A drain takes longer.
const wholeFor = 10 * time.Second

// DropNode deletes a Node resource. It acts only on its own claim: after a --replace, a later resource has
// the same node.
func (o *Operator) DropNode(ctx context.Context, name machine.Name, claim int) error {
	if vm, _, err := o.Fleet.Get(ctx, name); err != nil || vm.Status.Claims > claim {
		return err
	}
	if err := o.checkExpendable(ctx, name); err != nil {
		return err
	}
	return o.Leave(ctx, name)
}

// DropMachine deletes a Machine resource that the program no longer declares.
func (o *Operator) DropMachine(ctx context.Context, name machine.Name) error {
	if err := o.checkExpendable(ctx, name); err != nil {
		return err
	}
	vm, exists, err := o.Fleet.Get(ctx, name)
	if err != nil {
		return err
	}
	// The state has already let go of the VM, so no plan may keep it, even if it cannot be drained now.
	if exists && !isOutside(vm) {
		vm.Status.Superseded = true
		if err := o.Fleet.Save(ctx, vm, nil); err != nil {
			return err
		}
	}
	return o.Retire(ctx, name)
}

// Discard deletes a Machine resource in a destroy. It destroys the VM only if that is safe without asking
// the cluster, which may be dead. Any other is left for Teardown.
func (o *Operator) Discard(ctx context.Context, name machine.Name) error {
	vm, exists, err := o.Fleet.Get(ctx, name)
	if err != nil || !exists || !isOutside(vm) {
		return err
	}
	return o.Fleet.Destroy(ctx, vm)
}

// checkExpendable refuses to let go of a serving machine while its place is not filled. No plan asks for
// that: it takes a --target, or a --continue-on-error.
func (o *Operator) checkExpendable(ctx context.Context, name machine.Name) error {
	if !name.WantedBy(o.Cluster) {
		return o.checkRestServes(ctx, name)
	}
	vms, err := o.inSlot(ctx, name.Slot)
	if err != nil {
		return err
	}
	vms = slices.DeleteFunc(vms, func(vm machine.VM) bool {
		return vm.Status.Phase != machine.Joined || vm.Name != name && vm.Status.Untried
	})
	if len(vms) == 1 && vms[0].Name == name {
		return fmt.Errorf("%s is serving and has no successor; to remove it lower replicas, to renew it name it in replace, "+
			"and run `pulumi up` with no --target", name)
	}
	return nil
}

// checkRestServes keeps a renamed pool's old nodes while the new ones have not joined.
func (o *Operator) checkRestServes(ctx context.Context, name machine.Name) error {
	if vm, exists, err := o.Fleet.Get(ctx, name); err != nil || !exists || isOutside(vm) {
		return err
	}
	began := time.Now()
	if seen := o.seenWhole.Load(); seen != nil && began.Sub(*seen) < wholeFor {
		return nil
	}
	vms, err := o.observe(ctx, Everything)
	if err != nil || !slices.ContainsFunc(vms, func(vm machine.VM) bool { return vm.Name == name && vm.Status.Phase == machine.Joined }) {
		return err
	}
	filled := map[machine.Slot]bool{}
	for _, vm := range vms {
		filled[vm.Name.Slot] = filled[vm.Name.Slot] || vm.HasJoined() && !vm.Status.Untried
	}
	for _, pool := range o.Cluster.Pools() {
		for index := range *pool.Replicas {
			if !filled[machine.Slot{Pool: pool.Name, Index: index}] {
				return fmt.Errorf("%s stays until %s has all its nodes; mend what failed, and run `pulumi up` again", name, pool.Field)
			}
		}
	}
	o.seenWhole.Store(&began)
	return nil
}
