package vsphere

import (
	"context"

	"github.com/vmware/govmomi/vim25/types"
)

// destroy spares only the foreign disks that a refresh has recorded. Any other attached disk goes with the VM.
func (v vcenter) destroy(ctx context.Context, m machine) error {
	vm, err := v.findVM(ctx, m.UUID)
	if err != nil {
		return err
	}
	if err := vm.stop(ctx); err != nil {
		return err
	}
	e := newEdit(vm)
	for _, d := range m.Disks {
		if d.KeepOnRemove || d.Attach && d.UUID != "" {
			if err := e.removeDisk(d); err != nil {
				return err
			}
		}
	}
	if len(e.changes) > 0 {
		if err := vm.reconfigure(ctx, types.VirtualMachineConfigSpec{DeviceChange: e.changes}); err != nil {
			return err
		}
	}
	return await(ctx)(vm.Destroy(ctx))
}
