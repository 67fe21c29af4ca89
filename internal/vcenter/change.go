package vcenter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/machine"
)

// Save writes the VM's Status and some guestinfo in one step. An empty value removes its key.
func (f *Fleet) Save(ctx context.Context, vm machine.VM, guestinfo map[string]string) error {
	status, err := json.Marshal(vm.Status)
	if err != nil {
		return err
	}
	values := map[string]string{machine.StatusKey: string(status)}
	maps.Copy(values, guestinfo)
	return f.change(ctx, vm, "writing to", func(ctx context.Context, target *object.VirtualMachine) error {
		return reconfigure(ctx, target, types.VirtualMachineConfigSpec{ExtraConfig: object.OptionValueListFromMap(values)})
	})
}

// PowerOff succeeds for a VM that is off or gone.
func (f *Fleet) PowerOff(ctx context.Context, vm machine.VM) error {
	return ignoreGone(f.change(ctx, vm, "powering off", powerOff))
}

// Destroy powers a VM off, lets go of every disk that it was not made with, and deletes it.
func (f *Fleet) Destroy(ctx context.Context, vm machine.VM) error {
	return ignoreGone(f.change(ctx, vm, "destroying", func(ctx context.Context, target *object.VirtualMachine) error {
		if err := powerOff(ctx, target); err != nil {
			return err
		}
		// The look is repeated until it finds nothing, so the last step before destroying is always a clean one.
		for {
			var found mo.VirtualMachine
			if err := target.Properties(ctx, target.Reference(), []string{"config.hardware.device", "config.files", "snapshot"}, &found); err != nil {
				return err
			}
			if found.Config == nil {
				return errors.New("cannot tell which disks it holds")
			}
			var detach []types.BaseVirtualDeviceConfigSpec
			for _, disk := range foreignDisks(found.Config, vm.Mark) {
				// No file operation: the disk stays on its datastore.
				detach = append(detach, &types.VirtualDeviceConfigSpec{Operation: types.VirtualDeviceConfigSpecOperationRemove, Device: disk})
			}
			if len(detach) == 0 {
				return finish(ctx, target.Destroy)
			}
			// A snapshot would keep hold of a detached disk, and take it along.
			if found.Snapshot != nil {
				return errors.New("it has a snapshot, and a disk that is not Slipway's; delete the snapshot in vCenter")
			}
			if err := reconfigure(ctx, target, types.VirtualMachineConfigSpec{DeviceChange: detach}); err != nil {
				return fmt.Errorf("detaching a disk that is not Slipway's: %w", err)
			}
		}
	}))
}

func (f *Fleet) change(ctx context.Context, vm machine.VM, doing string, change func(context.Context, *object.VirtualMachine) error) error {
	err := f.client.do(ctx, func(ctx context.Context, client *vim25.Client) error {
		return change(ctx, object.NewVirtualMachine(client, types.ManagedObjectReference{Type: "VirtualMachine", Value: vm.Ref}))
	})
	if err != nil {
		return fmt.Errorf("%s the VM %s: %w", doing, vm.Name, err)
	}
	return nil
}

func reconfigure(ctx context.Context, vm *object.VirtualMachine, config types.VirtualMachineConfigSpec) error {
	return finish(ctx, func(ctx context.Context) (*object.Task, error) { return vm.Reconfigure(ctx, config) })
}

func powerOff(ctx context.Context, vm *object.VirtualMachine) error {
	state, err := vm.PowerState(ctx)
	if err != nil || state == types.VirtualMachinePowerStatePoweredOff {
		return err
	}
	if err := finish(ctx, vm.PowerOff); !fault.IsAlreadyPoweredOffError(err) {
		return err
	}
	return nil
}

func ignoreGone(err error) error {
	if isGone(err) {
		return nil
	}
	return err
}

// foreignDisks errs towards foreign, which at worst leaves a file behind. A VM's own disks lie in its
// directory, are no volumes, and fill the first places of the first controller.
func foreignDisks(config *types.VirtualMachineConfigInfo, mark machine.Mark) []*types.VirtualDisk {
	var foreign []*types.VirtualDisk
	for _, disk := range disksOf(config.Hardware.Device) {
		backing, flat := disk.Backing.(types.BaseVirtualDeviceFileBackingInfo)
		own := flat && disk.VDiskId == nil &&
			directoryOf(backing.GetVirtualDeviceFileBackingInfo().FileName) == directoryOf(config.Files.VmPathName)
		// A clone with no mark has never run, and its disks are still where the template had them.
		if place, scsi := placeOf(config.Hardware.Device, disk); !own || mark.ClusterID != "" && (!scsi || place >= mark.Disks) {
			foreign = append(foreign, disk)
		}
	}
	return foreign
}

func disksOf(devices object.VirtualDeviceList) []*types.VirtualDisk {
	var disks []*types.VirtualDisk
	for _, device := range devices {
		if disk, ok := device.(*types.VirtualDisk); ok {
			disks = append(disks, disk)
		}
	}
	return disks
}

// placeOf numbers SCSI disks as the vSphere plugin does: fifteen to a controller, skipping its own unit.
func placeOf(devices object.VirtualDeviceList, disk *types.VirtualDisk) (place int, scsi bool) {
	controller, ok := devices.FindByKey(disk.ControllerKey).(types.BaseVirtualSCSIController)
	if !ok || disk.UnitNumber == nil {
		return 0, false
	}
	bus, unit := controller.GetVirtualSCSIController(), *disk.UnitNumber
	if unit > 7 {
		unit--
	}
	return int(bus.BusNumber*15 + unit), true
}

func directoryOf(file string) object.DatastorePath {
	var parsed object.DatastorePath
	parsed.FromString(file)
	parsed.Path = path.Dir(parsed.Path)
	return parsed
}
