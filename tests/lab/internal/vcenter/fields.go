package vcenter

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// This file says what each field of a VM's configuration needs, after the reference's pages on
// VirtualMachineConfigSpec and ReconfigVM_Task. A field counts if it is set, whether or not it changes anything.

// fieldPrivileges leaves out the many fields that need Config.Settings.
var fieldPrivileges = map[string][]string{
	"ChangeVersion": {},
	"DeviceChange":  {},
	"VmProfile":     {},

	"Name": {vmConfig + "Rename"},
	// The field's page names the first, and the call's the second.
	"Annotation": {vmConfig + "Rename", vmConfig + "Annotation"},

	"NumCPUs":             {vmConfig + "CPUCount"},
	"NumCoresPerSocket":   {vmConfig + "CPUCount"},
	"CpuHotAddEnabled":    {vmConfig + "CPUCount"},
	"CpuHotRemoveEnabled": {vmConfig + "CPUCount"},
	"MemoryMB":            {vmConfig + "Memory"},
	"MemoryHotAddEnabled": {vmConfig + "Memory"},

	"CpuAllocation":                {vmConfig + "Resource"},
	"CpuAffinity":                  {vmConfig + "Resource"},
	"MemoryAllocation":             {vmConfig + "Resource"},
	"MemoryAffinity":               {vmConfig + "Resource"},
	"MemoryReservationLockedToMax": {vmConfig + "Resource"},
	"LatencySensitivity":           {vmConfig + "Resource"},
	"NetworkShaper":                {vmConfig + "Resource"},

	"ExtraConfig":                  {vmConfig + "AdvancedConfig"},
	"SwapPlacement":                {vmConfig + "SwapPlacement"},
	"ChangeTrackingEnabled":        {vmConfig + "ChangeTracking"},
	"MaxMksConnections":            {vmConfig + "MksControl"},
	"GuestAutoLockEnabled":         {vmConfig + "MksControl"},
	"ManagedBy":                    {vmConfig + "ManagedBy"},
	"Version":                      {vmConfig + "UpgradeVirtualHardware"},
	"ScheduledHardwareUpgradeInfo": {vmConfig + "UpgradeVirtualHardware"},
	"VAppConfig":                   {"VApp.ApplicationConfig"},
	"VAppConfigRemoved":            {"VApp.ApplicationConfig"},
}

// neededToCreate has the privileges that also count for a VM that is being made. The rest come with the right to make it.
var neededToCreate = []string{
	vmConfig + "AdvancedConfig", vmConfig + "SwapPlacement", vmConfig + "ChangeTracking",
	vmConfig + "AddNewDisk", vmConfig + "AddExistingDisk", vmConfig + "RawDevice", vmConfig + "HostUSBDevice",
	allocateSpace, assignNetwork, viewPolicies,
}

// present is what a VM is like before a change.
type present struct {
	template bool
	home     *types.ManagedObjectReference
	devices  object.VirtualDeviceList
}

func (v *VCenter) hardwareOf(ref types.ManagedObjectReference) (p present) {
	v.withVM(ref, func(_ *simulator.Context, vm *simulator.VirtualMachine) {
		p = present{vm.Config.Template, v.datastoreOf(vm.Config.Files.VmPathName), slices.Clone(vm.Config.Hardware.Device)}
	})
	return p
}

func (v *VCenter) createNeeds(folder types.ManagedObjectReference, spec types.VirtualMachineConfigSpec) needs {
	var nothing present
	if spec.Files != nil {
		nothing.home = v.datastoreOf(spec.Files.VmPathName)
	}
	n := v.reconfigureNeeds(folder, nothing, spec)
	n.add(nothing.home, allocateSpace)
	return slices.DeleteFunc(n, func(x need) bool { return !slices.Contains(neededToCreate, x.privilege) })
}

// reconfigureNeeds puts the VM's privileges on holder, which for a new VM is its folder.
func (v *VCenter) reconfigureNeeds(holder types.ManagedObjectReference, before present, spec types.VirtualMachineConfigSpec) (n needs) {
	for field, value := range reflect.ValueOf(spec).Fields() {
		if value.IsZero() {
			continue
		}
		privileges, special := fieldPrivileges[field.Name]
		if !special {
			privileges = []string{vmConfig + "Settings"}
		}
		n.add(&holder, privileges...)
	}
	usesPolicy := len(spec.VmProfile) > 0
	for _, base := range spec.DeviceChange {
		change := base.GetVirtualDeviceConfigSpec()
		old := before.devices.FindByKey(change.Device.GetVirtualDevice().Key)
		n.add(&holder, devicePrivileges(change, old)...)
		if change.Operation != types.VirtualDeviceConfigSpecOperationRemove {
			n.add(v.networkOf(change.Device), assignNetwork)
		}
		if change.FileOperation == types.VirtualDeviceConfigSpecFileOperationCreate || grows(change, old) {
			n.add(cmp.Or(v.datastoreOf(fileOf(change.Device)), before.home), allocateSpace)
		}
		usesPolicy = usesPolicy || len(change.Profile) > 0
	}
	if usesPolicy {
		n.add(new(v.root()), viewPolicies)
	}
	return n
}

func devicePrivileges(change *types.VirtualDeviceConfigSpec, old types.BaseVirtualDevice) (privileges []string) {
	device := change.Device.GetVirtualDevice()
	switch device.Backing.(type) {
	case *types.VirtualDiskRawDiskMappingVer1BackingInfo, *types.VirtualSCSIPassthroughDeviceBackingInfo:
		return []string{vmConfig + "RawDevice"}
	case *types.VirtualUSBUSBBackingInfo:
		return []string{vmConfig + "HostUSBDevice"}
	}

	disk, isDisk := change.Device.(*types.VirtualDisk)
	media := mediaPrivilege(change.Device)
	removes := change.Operation == types.VirtualDeviceConfigSpecOperationRemove
	edits := change.Operation == types.VirtualDeviceConfigSpecOperationEdit
	switch {
	case removes && isDisk:
		return []string{vmConfig + "RemoveDisk"}
	case removes:
		return []string{vmConfig + "AddRemoveDevice"}
	case edits && media == "":
		privileges = []string{vmConfig + "EditDevice"}
	case edits:
	case isDisk && change.FileOperation == "":
		privileges = []string{vmConfig + "AddExistingDisk"}
	case isDisk:
		privileges = []string{vmConfig + "AddNewDisk"}
	default:
		privileges = []string{vmConfig + "AddRemoveDevice"}
	}

	if media != "" && device.Backing != nil {
		privileges = append(privileges, media)
	}
	if isDisk && disk.StorageIOAllocation != nil && disk.StorageIOAllocation.Shares != nil {
		privileges = append(privileges, vmConfig+"Resource")
	}
	if grows(change, old) {
		privileges = append(privileges, vmConfig+"DiskExtend")
	}
	// Not for a new device: OpenShift's least role adds connected adapters without it.
	if edits && old != nil && device.Connectable != nil && !reflect.DeepEqual(device.Connectable, old.GetVirtualDevice().Connectable) {
		privileges = append(privileges, vmInteract+"DeviceConnection")
	}
	return privileges
}

// mediaPrivilege is "" but for a drive with removable media.
func mediaPrivilege(device types.BaseVirtualDevice) string {
	switch device.(type) {
	case *types.VirtualCdrom:
		return vmInteract + "SetCDMedia"
	case *types.VirtualFloppy:
		return vmInteract + "SetFloppyMedia"
	}
	return ""
}

func grows(change *types.VirtualDeviceConfigSpec, old types.BaseVirtualDevice) bool {
	return change.Operation == types.VirtualDeviceConfigSpecOperationEdit && capacity(change.Device) > capacity(old)
}

func capacity(device types.BaseVirtualDevice) int64 {
	if disk, ok := device.(*types.VirtualDisk); ok {
		return max(disk.CapacityInBytes, disk.CapacityInKB<<10)
	}
	return 0
}

func fileOf(device types.BaseVirtualDevice) string {
	if file, ok := device.GetVirtualDevice().Backing.(types.BaseVirtualDeviceFileBackingInfo); ok {
		return file.GetVirtualDeviceFileBackingInfo().FileName
	}
	return ""
}
