package vsphere

import (
	"context"
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"
)

// edit collects the device changes of one reconfiguration.
type edit struct {
	// devices is the VM's hardware with the changes so far.
	devices object.VirtualDeviceList
	changes []types.BaseVirtualDeviceConfigSpec
	reboots bool
	// hotPlug is whether network cards can be pulled while the VM runs.
	hotPlug bool
}

func newEdit(vm liveVM) *edit {
	return &edit{devices: slices.Clone(vm.devices()), hotPlug: vm.toolsRunning()}
}

func (e *edit) record(op types.VirtualDeviceConfigSpecOperation, device types.BaseVirtualDevice) *types.VirtualDeviceConfigSpec {
	spec := &types.VirtualDeviceConfigSpec{Operation: op, Device: device}
	e.changes = append(e.changes, spec)
	return spec
}

func (e *edit) add(device types.BaseVirtualDevice) *types.VirtualDeviceConfigSpec {
	device.GetVirtualDevice().Key = e.devices.NewKey()
	e.devices = append(e.devices, device)
	return e.record(types.VirtualDeviceConfigSpecOperationAdd, device)
}

func (e *edit) modify(device types.BaseVirtualDevice) {
	e.record(types.VirtualDeviceConfigSpecOperationEdit, device)
}

func (e *edit) remove(device types.BaseVirtualDevice) *types.VirtualDeviceConfigSpec {
	e.devices = e.devices.Select(func(d types.BaseVirtualDevice) bool { return d != device })
	return e.record(types.VirtualDeviceConfigSpecOperationRemove, device)
}

// setDevices acts on the difference between two states, so it leaves alone a device that neither of them knows.
func (v vcenter) setDevices(ctx context.Context, e *edit, from, to machine) error {
	datastore, err := v.datastoreName(ctx, *to.datastore())
	if err != nil {
		return err
	}
	if err := e.setDisks(from.Disks, to.Disks, datastore); err != nil {
		return err
	}
	if err := v.setNICs(ctx, e, from.NICs, to.NICs); err != nil {
		return err
	}
	return e.setCDROMs(from.CDROMs, to.CDROMs)
}
