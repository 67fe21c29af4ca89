package vcenter

import (
	"context"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/plan/machine"
)

// PowerOn succeeds for a VM that is on.
func (f *ClusterVMs) PowerOn(ctx context.Context, vm machine.VM) error {
	return f.change(ctx, vm, "powering on", func(ctx context.Context, target *object.VirtualMachine) error {
		state, err := target.PowerState(ctx)
		if err != nil || state == types.VirtualMachinePowerStatePoweredOn {
			return err
		}
		return runTask(ctx, target.PowerOn)
	})
}
