package lifecycle

import (
	"context"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/plan/machine"
)

// Several stacks may join nodes to one control plane, so a Node by a machine's name need not be that machine's.

// nameIsTaken tells whether the Node by a machine's name is somebody else's. Of a VM that is gone it needs only the name.
func (o *Operator) nameIsTaken(ctx context.Context, vm machine.VM) (bool, error) {
	return wait.Value(ctx, settleTimeout, func(ctx context.Context) (bool, error) {
		node, _, err := o.API.Node(ctx, vm.Name.String())
		return node.IsStrangerTo(vm), err
	})
}

// deleteNode leaves somebody else's alone.
func (o *Operator) deleteNode(ctx context.Context, vm machine.VM) error {
	if taken, err := o.nameIsTaken(ctx, vm); err != nil || taken {
		return err
	}
	return o.API.DeleteNode(ctx, vm.Name.String())
}
