package vcenter

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/plan/machine"
)

const disksPerController = 15

// checkSnapshots fails if one of a VM's snapshots holds a foreign disk. A snapshot keeps a disk even after it
// was detached, and destroying the VM would delete that disk.
func checkSnapshots(ctx context.Context, vm *object.VirtualMachine, mark machine.Mark) error {
	var found mo.VirtualMachine
	if err := vm.Properties(ctx, vm.Reference(), []string{"snapshot"}, &found); err != nil {
		return err
	}
	for _, taken := range snapshotsOf(found) {
		var snapshot mo.VirtualMachineSnapshot
		if err := vm.Properties(ctx, taken.Snapshot, []string{"config"}, &snapshot); isGone(err) {
			return errTryAgain
		} else if err != nil {
			return err
		}
		if len(foreignDisks(&snapshot.Config, mark)) > 0 {
			return fmt.Errorf("its snapshot %q holds a disk that is not Slipway's; delete the snapshot in vCenter", taken.Name)
		}
	}
	return nil
}

// snapshotsOf flattens a VM's tree of snapshots.
func snapshotsOf(vm mo.VirtualMachine) []types.VirtualMachineSnapshotTree {
	if vm.Snapshot == nil {
		return nil
	}
	all := slices.Clone(vm.Snapshot.RootSnapshotList)
	for i := 0; i < len(all); i++ {
		all = append(all, all[i].ChildSnapshotList...)
	}
	return all
}

// foreignDisks lists the disks that a VM was not made with. In doubt a disk counts as foreign, which at worst leaves a file behind. A
// VM's own disks lie in its directory or are its marked root disk, are not first-class disks, and fill the first SCSI positions.
func foreignDisks(config *types.VirtualMachineConfigInfo, mark machine.Mark) []*types.VirtualDisk {
	var foreign []*types.VirtualDisk
	for _, disk := range disksOf(config.Hardware.Device) {
		backing, flat := disk.Backing.(types.BaseVirtualDeviceFileBackingInfo)
		own := flat && disk.VDiskId == nil
		if own {
			file := backing.GetVirtualDeviceFileBackingInfo().FileName
			own = file == mark.RootDisk || directoryOf(file) == directoryOf(config.Files.VmPathName)
		}
		// A clone with no mark has never run, and its disks are still where the template had them.
		if place, scsi := scsiPosition(config.Hardware.Device, disk); !own || mark.ClusterID != "" && (!scsi || place >= mark.Disks) {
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

// scsiPosition numbers SCSI disks as the vSphere plugin does: fifteen to a controller, skipping its own unit.
func scsiPosition(devices object.VirtualDeviceList, disk *types.VirtualDisk) (place int, scsi bool) {
	controller, ok := devices.FindByKey(disk.ControllerKey).(types.BaseVirtualSCSIController)
	if !ok || disk.UnitNumber == nil {
		return 0, false
	}
	bus := controller.GetVirtualSCSIController()
	unit := *disk.UnitNumber
	if unit > 7 {
		unit--
	}
	return int(bus.BusNumber*disksPerController + unit), true
}

func directoryOf(file string) object.DatastorePath {
	var parsed object.DatastorePath
	parsed.FromString(file)
	parsed.Path = path.Dir(parsed.Path)
	return parsed
}

// detachForeignDisks returns only after a reading of the VM that shows none, since a disk can be attached at any time.
func detachForeignDisks(ctx context.Context, vm *object.VirtualMachine, mark machine.Mark) error {
	for {
		var found mo.VirtualMachine
		if err := vm.Properties(ctx, vm.Reference(), []string{"config.hardware.device", "config.files"}, &found); err != nil {
			return err
		}
		if found.Config == nil {
			return errors.New("cannot tell which disks it holds")
		}
		var detach []types.BaseVirtualDeviceConfigSpec
		for _, disk := range foreignDisks(found.Config, mark) {
			detach = append(detach, removal(disk))
		}
		if len(detach) == 0 {
			return nil
		}
		if err := reconfigure(ctx, vm, types.VirtualMachineConfigSpec{DeviceChange: detach}); err != nil {
			return fmt.Errorf("detaching a disk that is not Slipway's: %w", err)
		}
	}
}

// removal has no file operation, so a disk stays on its datastore.
func removal(device types.BaseVirtualDevice) *types.VirtualDeviceConfigSpec {
	return &types.VirtualDeviceConfigSpec{Operation: types.VirtualDeviceConfigSpecOperationRemove, Device: device}
}
