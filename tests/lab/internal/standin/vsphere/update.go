package vsphere

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/vmware/govmomi/vim25/types"
)

func (v vcenter) update(ctx context.Context, c change) (machine, error) {
	for name, f := range machineSchema {
		if f.createOnly && c.changed[string(name)] {
			return machine{}, fmt.Errorf("a change of %s %s", name, notModelled)
		}
	}
	vm, err := v.findVM(ctx, c.from.UUID)
	if err != nil {
		return machine{}, err
	}
	if c.changed["folder"] {
		folder, err := v.folder(ctx, c.to)
		if err != nil {
			return machine{}, err
		}
		if err := await(ctx)(folder.MoveInto(ctx, []types.ManagedObjectReference{vm.Reference()})); err != nil {
			return machine{}, err
		}
	}

	e := newEdit(vm)
	if err := e.setControllers(c.to.SCSIControllerCount, c.to.SCSIType); err != nil {
		return machine{}, err
	}
	if err := v.setDevices(ctx, e, c.from, c.to); err != nil {
		return machine{}, err
	}
	reboot := e.reboots || c.reboots()
	if reboot {
		if err := vm.stop(ctx); err != nil {
			return machine{}, err
		}
	}
	if err := vm.reconfigure(ctx, c.to.configSpec(c.extraConfig(), e)); err != nil {
		return machine{}, err
	}
	// Any update also starts a VM that somebody had turned off.
	if reboot || vm.poweredOff() {
		if err := await(ctx)(vm.PowerOn(ctx)); err != nil {
			return machine{}, err
		}
	}

	if c.changed["resourcePoolId"] || c.changed["datastoreId"] {
		place := types.VirtualMachineRelocateSpec{Pool: c.to.pool(), Datastore: c.to.datastore()}
		if err := await(ctx)(vm.Relocate(ctx, place, types.VirtualMachineMovePriorityDefaultPriority)); err != nil {
			return machine{}, err
		}
	}
	return v.read(ctx, c.to)
}

// reboots says whether a setting other than a device's needs the VM to be off.
func (c change) reboots() bool {
	for name, f := range machineSchema {
		if f.reboots && c.changed[string(name)] {
			return true
		}
	}
	from, to := c.from, c.to
	return c.changed["extraConfig"] && to.ExtraConfigRebootRequired ||
		to.NumCPUs > from.NumCPUs && !from.CPUHotAdd ||
		to.NumCPUs < from.NumCPUs && !from.CPUHotRemove ||
		to.Memory > from.Memory && !from.MemoryHotAdd ||
		to.Memory < from.Memory
}

// extraConfig returns the keys to write. An empty value erases its key.
func (c change) extraConfig() map[string]string {
	writes := map[string]string{}
	for key := range c.from.ExtraConfig {
		writes[key] = ""
	}
	for key, value := range c.to.ExtraConfig {
		writes[key] = value
		if old, had := c.from.ExtraConfig[key]; had && old == value {
			delete(writes, key)
		}
	}
	return writes
}

// configSpec carries every setting, changed or not, so an update undoes drift that no refresh has recorded.
// The official plugin sends the same fields, and vCenter asks for a privilege for each.
func (m machine) configSpec(extraConfig map[string]string, devices *edit) types.VirtualMachineConfigSpec {
	spec := types.VirtualMachineConfigSpec{
		Name:                m.Name,
		Annotation:          m.Annotation,
		GuestId:             m.GuestID,
		Firmware:            m.Firmware,
		NumCPUs:             m.NumCPUs,
		NumCoresPerSocket:   &m.NumCoresPerSocket,
		MemoryMB:            int64(m.Memory),
		CpuHotAddEnabled:    &m.CPUHotAdd,
		CpuHotRemoveEnabled: &m.CPUHotRemove,
		MemoryHotAddEnabled: &m.MemoryHotAdd,
		NestedHVEnabled:     &m.NestedHV,
		VPMCEnabled:         new(false),
		SwapPlacement:       string(types.VirtualMachineConfigInfoSwapPlacementTypeInherit),
		LatencySensitivity:  &types.LatencySensitivity{Level: types.LatencySensitivitySensitivityLevelNormal},
		Tools:               &types.ToolsConfigInfo{ToolsUpgradePolicy: string(types.UpgradePolicyManual), SyncTimeWithHostAllowed: new(true)},
		BootOptions:         &types.VirtualMachineBootOptions{EfiSecureBootEnabled: &m.SecureBoot},
		Flags:               &types.VirtualMachineFlagInfo{DiskUuidEnabled: &m.EnableDiskUUID, EnableLogging: &m.EnableLogging},
		DeviceChange:        devices.changes,
		VmProfile:           profile(m.StoragePolicyID),

		CpuAllocation:                allocation(0),
		MemoryAllocation:             allocation(m.MemoryReservation),
		MemoryReservationLockedToMax: &m.MemoryLocked,
	}
	for _, key := range slices.Sorted(maps.Keys(extraConfig)) {
		spec.ExtraConfig = append(spec.ExtraConfig, &types.OptionValue{Key: key, Value: extraConfig[key]})
	}
	return spec
}

func allocation(reservation int64) *types.ResourceAllocationInfo {
	return &types.ResourceAllocationInfo{Reservation: &reservation, Limit: new(int64(-1)), Shares: &types.SharesInfo{Level: types.SharesLevelNormal}}
}

func profile(id string) []types.BaseVirtualMachineProfileSpec {
	if id == "" {
		return nil
	}
	return []types.BaseVirtualMachineProfileSpec{&types.VirtualMachineDefinedProfileSpec{ProfileId: id}}
}
