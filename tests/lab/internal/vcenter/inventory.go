package vcenter

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/tests/lab/internal/site"
)

const datastoreBytes = 16 << 40

// inventory has the first rack's objects, where the templates are.
type inventory struct {
	templates *object.Folder
	pool      *object.ResourcePool
	datastore types.ManagedObjectReference
	network   *object.DistributedVirtualPortgroup
}

// furnishVCenter gives the model's objects the site's names, and adds the datastores and the folder.
func (v *VCenter) furnishVCenter(ctx context.Context) error {
	datacenter := v.registry.Any("Datacenter").(*simulator.Datacenter)
	datacenter.Name = site.Datacenter
	v.inventory.templates = object.NewFolder(v.client, datacenter.VmFolder)

	clusters := v.registry.All("ClusterComputeResource")
	slices.SortFunc(clusters, func(a, b mo.Entity) int { return cmp.Compare(a.Entity().Name, b.Entity().Name) })
	for i, rack := range site.Racks {
		cluster := clusters[i].(*simulator.ClusterComputeResource)
		cluster.Name = rack.Cluster
		for _, name := range slices.Compact([]string{site.Datastore, rack.Datastore}) {
			if err := v.mount(ctx, name, cluster.Host); err != nil {
				return err
			}
		}
		if i == 0 {
			v.inventory.pool, v.inventory.datastore = object.NewResourcePool(v.client, *cluster.ResourcePool), cluster.Datastore[0]
			v.installGPUs(cluster)
		}
		if i == len(site.Racks)-1 {
			v.removeStandardNetwork(cluster)
		}
	}
	for i, name := range site.Networks {
		group := v.registry.FindByName(fmt.Sprint("DC0_DVPG", i), v.registry.Get(datacenter.NetworkFolder).(*simulator.Folder).ChildEntity).(*simulator.DistributedVirtualPortgroup)
		group.Name, group.Config.Name, group.Entity().Name = name, name, name
		if group.Summary != nil {
			group.Summary.GetNetworkSummary().Name = name
		}
		if i == 0 {
			v.inventory.network = object.NewDistributedVirtualPortgroup(v.client, group.Self)
		}
	}
	for _, entity := range v.registry.All("DistributedVirtualPortgroup") {
		group := entity.(*simulator.DistributedVirtualPortgroup)
		group.Config.Uplink = new(strings.Contains(group.Name, "-DVUplinks-"))
	}
	_, err := v.inventory.templates.CreateFolder(ctx, site.Folder)
	return err
}

func (v *VCenter) furnishHost(ctx context.Context) error {
	network := v.registry.Any("Network").(*mo.Network)
	network.Name, network.Entity().Name, network.Summary.GetNetworkSummary().Name = site.Network, site.Network, site.Network
	host := v.registry.Any("HostSystem").(*simulator.HostSystem)
	host.Summary.ManagementServerIp = "" // no vCenter manages it
	return v.mount(ctx, site.HostDatastore, []types.ManagedObjectReference{host.Self})
}

// mount gives hosts a datastore, which it makes if it is new.
func (v *VCenter) mount(ctx context.Context, name string, hosts []types.ManagedObjectReference) error {
	dir := filepath.Join(v.datastoreDir, name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, host := range hosts {
		system, err := object.NewHostSystem(v.client, host).ConfigManager().DatastoreSystem(ctx)
		if err != nil {
			return err
		}
		if _, err := system.CreateLocalDatastore(ctx, name, dir); err != nil {
			return err
		}
	}
	for _, entity := range v.registry.All("Datastore") {
		datastore := entity.(*simulator.Datastore)
		datastore.Summary.Capacity, datastore.Summary.FreeSpace = datastoreBytes, datastoreBytes
		datastore.Info.GetDatastoreInfo().FreeSpace = datastoreBytes
	}
	return nil
}

// installGPUs gives each host one device that is ready for passthrough.
func (v *VCenter) installGPUs(cluster *simulator.ClusterComputeResource) {
	gpu := types.HostPciDevice{Id: "0000:3b:00.0", VendorId: 0x10de, DeviceId: 0x20b5}
	for _, ref := range cluster.Host {
		host := v.registry.Get(ref).(*simulator.HostSystem)
		host.Hardware.PciDevice = append(slices.Clone(host.Hardware.PciDevice), gpu)
		host.Config.PciPassthruInfo = append(host.Config.PciPassthruInfo,
			&types.HostPciPassthruInfo{Id: gpu.Id, PassthruCapable: true, PassthruEnabled: true, PassthruActive: true})
	}
	// The official plugin takes the host's system ID from here.
	browser := v.registry.Get(*cluster.EnvironmentBrowser).(*simulator.EnvironmentBrowser)
	browser.QueryConfigTargetResponse.Returnval = &types.ConfigTarget{PciPassthrough: []types.BaseVirtualMachinePciPassthroughInfo{
		&types.VirtualMachinePciPassthroughInfo{PciDevice: gpu, SystemId: "lab"},
	}}
}

// removeStandardNetwork makes a cluster to which a template on "VM Network" cannot take its network along.
func (v *VCenter) removeStandardNetwork(cluster *simulator.ClusterComputeResource) {
	without := func(networks []types.ManagedObjectReference) []types.ManagedObjectReference {
		return slices.DeleteFunc(slices.Clone(networks), func(ref types.ManagedObjectReference) bool { return ref.Type == "Network" })
	}
	cluster.Network = without(cluster.Network)
	for _, ref := range cluster.Host {
		host := v.registry.Get(ref).(*simulator.HostSystem)
		host.Network = without(host.Network)
	}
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

// Has tells whether a VM of that name is here.
func (v *VCenter) Has(name string) bool {
	_, err := v.find(name)
	return err == nil
}

// eachVM calls f for every VM and template, locked.
func (v *VCenter) eachVM(f func(*simulator.VirtualMachine)) {
	for _, entity := range v.registry.All("VirtualMachine") {
		v.withVM(entity.Entity().Self, func(_ *simulator.Context, vm *simulator.VirtualMachine) { f(vm) })
	}
}
