package vsphere

import (
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"
)

// controllerOn returns the SCSI controller of a bus, or nil.
func controllerOn(devices object.VirtualDeviceList, bus int32) types.BaseVirtualDevice {
	for _, device := range devices {
		if c, ok := device.(types.BaseVirtualSCSIController); ok && c.GetVirtualSCSIController().BusNumber == bus {
			return device
		}
	}
	return nil
}

// setControllers gives the first count buses a controller of one kind, and moves the disks of any that it swaps.
func (e *edit) setControllers(count int32, kind string) error {
	for bus := range count {
		old := controllerOn(e.devices, bus)
		if old != nil && e.devices.Type(old) == kind {
			continue
		}
		e.reboots = true
		if old != nil {
			e.remove(old)
		}
		controller, err := e.devices.CreateSCSIController(kind)
		if err != nil {
			return err
		}
		controller.(types.BaseVirtualSCSIController).GetVirtualSCSIController().BusNumber = bus
		e.add(controller)
		for _, device := range e.devices {
			if d := device.GetVirtualDevice(); old != nil && d.ControllerKey == old.GetVirtualDevice().Key {
				d.ControllerKey = controller.GetVirtualDevice().Key
				e.modify(device)
			}
		}
	}
	return nil
}

// readSCSIType may return "unknown" or "mixed", neither of which is a valid input.
func readSCSIType(devices object.VirtualDeviceList, count int32) string {
	first := controllerOn(devices, 0)
	if first == nil {
		return "unknown"
	}
	for bus := range count {
		if c := controllerOn(devices, bus); c == nil || devices.Type(c) != devices.Type(first) {
			return "mixed"
		}
	}
	return devices.Type(first)
}
