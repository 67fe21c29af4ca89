package vsphere

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// passThrough adds devices of the machine's host. It also stands in for ESXi, which would not start the VM
// with memory that is not reserved.
func (v vcenter) passThrough(ctx context.Context, e *edit, m machine) error {
	if len(m.PCIDevices) == 0 {
		return nil
	}
	if m.HostID == "" || m.MemoryReservation != int64(m.Memory) {
		return errors.New("pciDeviceIds needs hostSystemId, and all memory reserved")
	}
	var host mo.HostSystem
	if err := object.NewHostSystem(v.client, *m.host()).Properties(ctx, *m.host(), []string{"hardware.pciDevice"}, &host); err != nil {
		return err
	}
	for _, id := range m.PCIDevices {
		i := slices.IndexFunc(host.Hardware.PciDevice, func(d types.HostPciDevice) bool { return d.Id == id })
		if i < 0 {
			return fmt.Errorf("the host has no PCI device %s", id)
		}
		e.add(&types.VirtualPCIPassthrough{VirtualDevice: types.VirtualDevice{
			Backing: &types.VirtualPCIPassthroughDeviceBackingInfo{Id: id, VendorId: host.Hardware.PciDevice[i].VendorId},
		}})
	}
	return nil
}
