package vcenter

import (
	"context"
	"fmt"
	"os"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/tests/lab/internal/site"
)

const (
	datastoreBytes = 16 << 40
	templateDiskKB = 20 << 20

	// imageKey tells which template a VM descends from. Clones inherit it as they inherit the disk.
	imageKey = "lab.image"
)

type inventory struct {
	datacenter *object.Datacenter
	templates  *object.Folder
	pool       *object.ResourcePool
	hosts      []types.ManagedObjectReference
	datastore  types.ManagedObjectReference
	network    *object.DistributedVirtualPortgroup
}

// createInventory gives the model's objects the site's names, and adds the datastore and the folder.
func (v *VCenter) createInventory(ctx context.Context) error {
	datacenter := v.registry.Any("Datacenter").(*simulator.Datacenter)
	datacenter.Name = site.Datacenter
	cluster := v.registry.Any("ClusterComputeResource").(*simulator.ClusterComputeResource)
	cluster.Name = site.Cluster
	v.inventory = inventory{
		datacenter: object.NewDatacenter(v.client, datacenter.Self),
		templates:  object.NewFolder(v.client, datacenter.VmFolder),
		pool:       object.NewResourcePool(v.client, *cluster.ResourcePool),
		hosts:      cluster.Host,
	}
	for _, entity := range v.registry.All("DistributedVirtualPortgroup") {
		if group := entity.(*simulator.DistributedVirtualPortgroup); group.Name == "DC0_DVPG0" {
			group.Name, group.Config.Name = site.Network, site.Network
			group.Entity().Name = site.Network
			if group.Summary != nil {
				group.Summary.GetNetworkSummary().Name = site.Network
			}
			v.inventory.network = object.NewDistributedVirtualPortgroup(v.client, group.Self)
		}
	}
	if err := v.createDatastore(ctx); err != nil {
		return err
	}
	_, err := v.inventory.templates.CreateFolder(ctx, site.Folder)
	return err
}

func (v *VCenter) createDatastore(ctx context.Context) error {
	if err := os.MkdirAll(v.datastoreDir, 0o700); err != nil {
		return err
	}
	for _, host := range v.inventory.hosts {
		system, err := object.NewHostSystem(v.client, host).ConfigManager().DatastoreSystem(ctx)
		if err != nil {
			return err
		}
		if _, err := system.CreateLocalDatastore(ctx, site.Datastore, v.datastoreDir); err != nil {
			return err
		}
	}
	datastore := v.registry.Any("Datastore").(*simulator.Datastore)
	datastore.Summary.Capacity, datastore.Summary.FreeSpace = datastoreBytes, datastoreBytes
	datastore.Info.GetDatastoreInfo().FreeSpace = datastoreBytes
	v.inventory.datastore = datastore.Self
	return nil
}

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
	v.assignMAC(nic)
	return append(devices, disk, card), nil
}

// assignMAC gives a card an address that no other has. The simulator's own choices collide.
func (v *VCenter) assignMAC(card *types.VirtualEthernetCard) {
	n := v.serial.Add(1)
	card.AddressType = string(types.VirtualEthernetCardMacTypeAssigned)
	card.MacAddress = fmt.Sprintf("00:50:56:80:%02x:%02x", byte(n>>8), byte(n))
}

// find returns the one VM or template of that name.
func (v *VCenter) find(name string) (*object.VirtualMachine, error) {
	var found []types.ManagedObjectReference
	v.eachVM(func(vm *simulator.VirtualMachine) {
		if vm.Name == name {
			found = append(found, vm.Self)
		}
	})
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("no VM is called %q", name)
	case 1:
		return object.NewVirtualMachine(v.client, found[0]), nil
	}
	return nil, fmt.Errorf("%d VMs are called %q", len(found), name)
}

// eachVM calls f for every VM and template, locked.
func (v *VCenter) eachVM(f func(*simulator.VirtualMachine)) {
	for _, entity := range v.registry.All("VirtualMachine") {
		v.withVM(entity.Entity().Self, func(_ *simulator.Context, vm *simulator.VirtualMachine) { f(vm) })
	}
}
