package vcenter

import (
	"context"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/plan/machine"
)

// MarkPower records a stop or a start on a VM. It succeeds for one that is gone.
func (f *ClusterVMs) MarkPower(ctx context.Context, vm machine.VM, power machine.Power) error {
	value, err := power.Encode()
	if err != nil {
		return err
	}
	config := types.VirtualMachineConfigSpec{ExtraConfig: object.OptionValueListFromMap(map[string]string{machine.PowerKey: value})}
	return ignoreGone(f.change(ctx, vm, "marking", func(ctx context.Context, target *object.VirtualMachine) error {
		return reconfigure(ctx, target, config)
	}))
}

// ShutDownGuest asks the operating system to shut down, and does not wait for it. It fails while VMware Tools does not run.
func (f *ClusterVMs) ShutDownGuest(ctx context.Context, vm machine.VM) error {
	return ignoreGone(f.change(ctx, vm, "shutting down", func(ctx context.Context, target *object.VirtualMachine) error {
		return target.ShutdownGuest(ctx)
	}))
}
