package vsphere

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"
)

const (
	gib = 1 << 30
	// Unit numbers run on from one controller to the next, and skip the slot that each controller takes itself.
	disksPerController = 15
	controllerSlot     = 7
	maxControllers     = 4
	orphanPrefix       = "orphaned_disk_"
)

type attachedDisk struct {
	disk
	device *types.VirtualDisk
}

// scsiDisks lists the disks of the first count controllers by unit number. Others are invisible to the plugin.
func scsiDisks(devices object.VirtualDeviceList, count int32) []attachedDisk {
	var disks []attachedDisk
	for _, device := range devices.SelectByType((*types.VirtualDisk)(nil)) {
		d := device.(*types.VirtualDisk)
		controller, scsi := devices.FindByKey(d.ControllerKey).(types.BaseVirtualSCSIController)
		backing, flat := d.Backing.(*types.VirtualDiskFlatVer2BackingInfo)
		if !scsi || !flat || controller.GetVirtualSCSIController().BusNumber >= count {
			continue
		}
		slot := orZero(d.UnitNumber)
		if slot > controllerSlot {
			slot--
		}
		disks = append(disks, attachedDisk{device: d, disk: disk{
			UUID:         backing.Uuid,
			Size:         (d.CapacityInBytes + gib - 1) / gib,
			UnitNumber:   controller.GetVirtualSCSIController().BusNumber*disksPerController + slot,
			Thin:         orZero(backing.ThinProvisioned),
			EagerlyScrub: orZero(backing.EagerlyScrub),
		}})
	}
	slices.SortFunc(disks, func(a, b attachedDisk) int { return cmp.Compare(a.UnitNumber, b.UnitNumber) })
	return disks
}

// readDisks labels the VM's disks as m does, and adopts the rest as orphans.
func readDisks(devices object.VirtualDeviceList, m machine) []disk {
	disks, orphans := []disk{}, 0
	for _, live := range scsiDisks(devices, m.SCSIControllerCount) {
		i := slices.IndexFunc(m.Disks, func(d disk) bool {
			justAdded := d.UUID == "" && d.UnitNumber == live.UnitNumber
			return !d.KeepOnRemove && (d.UUID == live.UUID || justAdded)
		})
		if i >= 0 {
			live.Label, live.diskSource = m.Disks[i].Label, m.Disks[i].diskSource
			if live.Attach {
				live.Size, live.Thin, live.EagerlyScrub = 0, m.Disks[i].Thin, false
			}
		} else {
			live.Label, live.KeepOnRemove = fmt.Sprint(orphanPrefix, orphans), true
			orphans++
		}
		disks = append(disks, live.disk)
	}
	return disks
}

func diskByUUID(disks []disk, uuid string) (disk, bool) {
	for _, d := range disks {
		if uuid != "" && d.UUID == uuid {
			return d, true
		}
	}
	return disk{}, false
}

func (e *edit) setDisks(from, to []disk, datastore string) error {
	for _, old := range from {
		if _, kept := diskByUUID(to, old.UUID); !kept {
			if err := e.removeDisk(old); err != nil {
				return err
			}
		}
	}
	for _, d := range to {
		var err error
		if old, exists := diskByUUID(from, d.UUID); !exists {
			err = e.addDisk(d, datastore)
		} else if old != d {
			err = e.changeDisk(old, d)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *edit) findDisk(d disk) (*types.VirtualDisk, error) {
	for _, live := range scsiDisks(e.devices, maxControllers) {
		if live.UUID == d.UUID {
			return live.device, nil
		}
	}
	return nil, fmt.Errorf("disk %q is no longer attached", d.Label)
}

func (e *edit) removeDisk(d disk) error {
	device, err := e.findDisk(d)
	if err != nil {
		return err
	}
	spec := e.remove(device)
	if !d.KeepOnRemove && !d.Attach {
		spec.FileOperation = types.VirtualDeviceConfigSpecFileOperationDestroy
	}
	return nil
}

func (e *edit) addDisk(d disk, datastore string) error {
	backing := &types.VirtualDiskFlatVer2BackingInfo{
		DiskMode:        string(types.VirtualDiskModePersistent),
		ThinProvisioned: &d.Thin,
		EagerlyScrub:    &d.EagerlyScrub,
	}
	backing.FileName = "[" + datastore + "]"
	device := &types.VirtualDisk{VirtualDevice: types.VirtualDevice{Backing: backing}}
	resize(device, d.Size)
	if err := e.seat(device, d); err != nil {
		return err
	}
	spec := e.add(device)
	spec.Profile = profile(d.StoragePolicyID)
	if d.Attach {
		backing.FileName += " " + d.Path
	} else {
		spec.FileOperation = types.VirtualDeviceConfigSpecFileOperationCreate
	}
	return nil
}

func (e *edit) changeDisk(from, to disk) error {
	if from.Thin != to.Thin || from.EagerlyScrub != to.EagerlyScrub {
		return fmt.Errorf("disk %q: thinProvisioned and eagerlyScrub cannot be changed", to.Label)
	}
	device, err := e.findDisk(from)
	if err != nil {
		return err
	}
	if from.UnitNumber != to.UnitNumber {
		e.reboots = true
		if err := e.seat(device, to); err != nil {
			return err
		}
	}
	resize(device, to.Size)
	e.modify(device)
	return nil
}

func resize(device *types.VirtualDisk, size int64) {
	device.CapacityInBytes = size * gib
	device.CapacityInKB = size * gib / 1024
}

// seat puts device in the slot that d's unit number stands for.
func (e *edit) seat(device *types.VirtualDisk, d disk) error {
	for _, live := range scsiDisks(e.devices, maxControllers) {
		if live.UnitNumber == d.UnitNumber {
			return fmt.Errorf("disk %q: unitNumber %d is taken", d.Label, d.UnitNumber)
		}
	}
	controller := controllerOn(e.devices, d.UnitNumber/disksPerController)
	if controller == nil {
		return fmt.Errorf("disk %q: no controller serves unitNumber %d", d.Label, d.UnitNumber)
	}
	slot := d.UnitNumber % disksPerController
	if slot >= controllerSlot {
		slot++
	}
	device.ControllerKey, device.UnitNumber = controller.GetVirtualDevice().Key, &slot
	return nil
}
