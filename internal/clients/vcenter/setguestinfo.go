package vcenter

import (
	"context"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/plan/machine"
)

// SetGuestinfo is Save without the status, which an update in another process may be changing.
func (f *ClusterVMs) SetGuestinfo(ctx context.Context, vm machine.VM, guestinfo map[string]string) error {
	return f.change(ctx, vm, "writing to", func(ctx context.Context, target *object.VirtualMachine) error {
		return reconfigure(ctx, target, types.VirtualMachineConfigSpec{ExtraConfig: object.OptionValueListFromMap(guestinfo)})
	})
}
