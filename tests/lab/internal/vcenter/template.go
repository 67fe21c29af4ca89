package vcenter

import (
	"context"
	"fmt"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/tests/lab/internal/site"
)

const (
	templateDiskKB = 20 << 20
	toolsVersion   = 12389
)

// AddTemplate creates a template unless it exists. Its guest ID, firmware and controller are not the
// plugin's defaults, so a program that fails to copy them is found out.
func (v *VCenter) AddTemplate(ctx context.Context, name string) error {
	if _, err := v.find(name); err == nil {
		return nil
	}
	devices, err := v.templateDevices(ctx)
	if err != nil {
		return err
	}
	changes, err := devices.ConfigSpec(types.VirtualDeviceConfigSpecOperationAdd)
	if err != nil {
		return err
	}
	spec := types.VirtualMachineConfigSpec{
		Name:         name,
		GuestId:      string(types.VirtualMachineGuestOsIdentifierUbuntu64Guest),
		Firmware:     string(types.GuestOsDescriptorFirmwareTypeEfi),
		NumCPUs:      2,
		MemoryMB:     2048,
		Files:        &types.VirtualMachineFileInfo{VmPathName: "[" + site.Datastore + "]"},
		ExtraConfig:  []types.BaseOptionValue{&types.OptionValue{Key: imageKey, Value: name}},
		DeviceChange: changes,
		Tools:        &types.ToolsConfigInfo{ToolsVersion: toolsVersion},
	}
	if err := v.finish(ctx)(v.inventory.templates.CreateVM(ctx, spec, v.inventory.pool, nil)); err != nil {
		return fmt.Errorf("create template %s: %w", name, err)
	}
	vm, err := v.find(name)
	if err != nil {
		return err
	}
	return vm.MarkAsTemplate(ctx)
}

func (v *VCenter) templateDevices(ctx context.Context) (object.VirtualDeviceList, error) {
	var devices object.VirtualDeviceList
	controller, err := devices.CreateSCSIController("lsilogic")
	if err != nil {
		return nil, err
	}
	controller.GetVirtualDevice().Key = 1000
	controller.GetVirtualDevice().ControllerKey = 100
	devices = append(devices, controller)

	disk := devices.CreateDisk(controller.(types.BaseVirtualController), v.inventory.datastore, "")
	disk.Key = 2000
	disk.CapacityInKB = templateDiskKB
	disk.Backing.(*types.VirtualDiskFlatVer2BackingInfo).Sharing = string(types.VirtualDiskSharingSharingNone)
	disk.StorageIOAllocation = &types.StorageIOAllocationInfo{
		Limit:       types.NewInt64(-1),
		Reservation: types.NewInt32(0),
		Shares:      &types.SharesInfo{Shares: 1000, Level: types.SharesLevelNormal},
	}
	controller.(types.BaseVirtualController).GetVirtualController().Device = []int32{disk.Key}

	backing, err := v.inventory.network.EthernetCardBackingInfo(ctx)
	if err != nil {
		return nil, err
	}
	card, err := devices.CreateEthernetCard("vmxnet3", backing)
	if err != nil {
		return nil, err
	}
	nic := card.(types.BaseVirtualEthernetCard).GetVirtualEthernetCard()
	nic.Key, nic.ControllerKey, nic.UnitNumber = 4000, 100, types.NewInt32(7)
	assignMAC(nic)
	return append(devices, disk, card), nil
}

// assignMAC gives a card an address that no other has. The simulator's own choices collide.
func assignMAC(card *types.VirtualEthernetCard) {
	n := serial.Add(1)
	card.AddressType = string(types.VirtualEthernetCardMacTypeAssigned)
	card.MacAddress = fmt.Sprintf("00:50:56:80:%02x:%02x", byte(n>>8), byte(n))
}
