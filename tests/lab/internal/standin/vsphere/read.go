package vsphere

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/pbm"
	pbmtypes "github.com/vmware/govmomi/pbm/types"
)

// read returns m as vSphere has it now. Settings that only the plugin knows keep their values.
func (v vcenter) read(ctx context.Context, m machine) (machine, error) {
	vm, err := v.findVM(ctx, m.UUID)
	if err != nil {
		return m, err
	}
	m.Folder, err = v.folderOf(ctx, vm)
	if err != nil {
		return m, err
	}
	m.DatastoreID, err = v.datastoreOf(ctx, vm)
	if err != nil {
		return m, err
	}
	if vm.props.ResourcePool != nil {
		m.ResourcePoolID = vm.props.ResourcePool.Value
	}

	if err := v.askForPolicy(ctx, vm); err != nil {
		return m, fmt.Errorf("reading the storage policy: %w", err)
	}

	config := vm.props.Config
	m.MOID = vm.Reference().Value
	m.HostID = orZero(vm.props.Runtime.Host).Value
	m.Name = config.Name
	m.Annotation = config.Annotation
	m.GuestID = config.GuestId
	m.Firmware = config.Firmware
	m.NumCPUs = config.Hardware.NumCPU
	m.NumCoresPerSocket = orZero(config.Hardware.NumCoresPerSocket)
	m.Memory = config.Hardware.MemoryMB
	m.CPUHotAdd = orZero(config.CpuHotAddEnabled)
	m.CPUHotRemove = orZero(config.CpuHotRemoveEnabled)
	m.MemoryHotAdd = orZero(config.MemoryHotAddEnabled)
	m.NestedHV = orZero(config.NestedHVEnabled)
	m.SecureBoot = orZero(orZero(config.BootOptions).EfiSecureBootEnabled)
	m.EnableDiskUUID = orZero(config.Flags.DiskUuidEnabled)
	m.EnableLogging = orZero(config.Flags.EnableLogging)
	m.VAppTransports = vm.vAppTransports()

	declared, live := m.ExtraConfig, object.OptionValueList(config.ExtraConfig).StringMap()
	m.ExtraConfig = map[string]string{}
	for key := range declared {
		if value, exists := live[key]; exists {
			m.ExtraConfig[key] = value
		}
	}

	m.SCSIType = readSCSIType(vm.devices(), m.SCSIControllerCount)
	m.Disks = readDisks(vm.devices(), m)
	m.NICs = readNICs(vm.devices(), m.NICs)
	m.CDROMs = readCDROMs(vm.devices())
	return m, nil
}

// askForPolicy is part of every read of the official plugin, so that needs StorageProfile.View. The simulator's answer is always empty.
func (v vcenter) askForPolicy(ctx context.Context, vm liveVM) error {
	if !v.client.IsVC() {
		return nil
	}
	policies, err := pbm.NewClient(ctx, v.client)
	if err != nil {
		return err
	}
	_, err = policies.QueryAssociatedProfile(ctx, pbmtypes.PbmServerObjectRef{
		ObjectType: string(pbmtypes.PbmObjectTypeVirtualMachine), Key: vm.Reference().Value,
	})
	return err
}

func (v vcenter) folderOf(ctx context.Context, vm liveVM) (string, error) {
	inventory, err := find.InventoryPath(ctx, v.client, vm.Reference())
	if err != nil {
		return "", err
	}
	// As in the official plugin, a datacenter whose own name starts with "vm" is cut in the wrong place.
	_, relative, _ := strings.Cut(inventory, "/vm")
	return path.Dir("/" + relative)[1:], nil
}

// datastoreOf returns the datastore that holds the VM's configuration file.
func (v vcenter) datastoreOf(ctx context.Context, vm liveVM) (string, error) {
	vmx := vm.props.Config.Files.VmPathName
	for _, ref := range vm.props.Datastore {
		name, err := v.datastoreName(ctx, ref)
		if err != nil {
			return "", err
		}
		if strings.HasPrefix(vmx, "["+name+"]") {
			return ref.Value, nil
		}
	}
	return "", fmt.Errorf("none of the VM's datastores holds %s", vmx)
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
