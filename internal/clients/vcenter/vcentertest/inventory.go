package vcentertest

import (
	"fmt"
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/plan/machine"
)

// DiskGiB is the size of every disk.
const DiskGiB = 20

// VMDK is the image on a standalone host.
const VMDK = "[ds1] node.vmdk"

// Inventory has one object of each kind.
type Inventory struct {
	Datacenter, Cluster, Pool, Datastore, Network, Folder types.ManagedObjectReference
	Template                                              *simulator.VirtualMachine
	// Switch has the port groups Network and Uplinks.
	Switch, Uplinks types.ManagedObjectReference
	// Hosts are three in vCenter.
	Hosts []*simulator.HostSystem
	// Directory holds the datastore's files.
	Directory string
}

func (s *Server) populate() {
	ctx := s.t.Context()
	datacenter := s.Registry.Any("Datacenter").(*simulator.Datacenter)
	cluster := s.Registry.Any("ClusterComputeResource").(*simulator.ClusterComputeResource)
	s.Datacenter = datacenter.Self
	s.Cluster = cluster.Self
	s.Pool = *cluster.ResourcePool
	s.Network = s.Registry.FindByName("DC0_DVPG0", s.Registry.Get(datacenter.NetworkFolder).(*simulator.Folder).ChildEntity).Reference()
	s.Rename(s.Datacenter, "dc1")
	s.Rename(s.Cluster, "rack1")
	s.Rename(s.Network, "apps")

	for _, found := range s.Registry.All("DistributedVirtualPortgroup") {
		// The simulator does not mark its own.
		if group := found.(*simulator.DistributedVirtualPortgroup); group.Self != s.Network {
			s.Uplinks = group.Self
			group.Config.Uplink = new(true)
		}
	}
	s.Switch = *s.Registry.Get(s.Network).(*simulator.DistributedVirtualPortgroup).Config.DistributedVirtualSwitch

	s.mount(cluster.Host)
	folder, err := object.NewFolder(s.Admin, datacenter.VmFolder).CreateFolder(ctx, "kubernetes")
	s.check(err)
	s.Folder = folder.Reference()

	s.Template = s.AddVM("ubuntu", nil)
	s.Template.Config.Template = true
	s.Template.Config.Tools = &types.ToolsConfigInfo{ToolsVersion: 12389}
}

func (s *Server) populateHost() {
	s.Network = s.Registry.Any("Network").Reference()
	s.Folder = s.Registry.Any("Datacenter").(*simulator.Datacenter).VmFolder
	s.Pool = s.Registry.Any("ResourcePool").Reference()
	s.Registry.Get(s.Network).(*mo.Network).Name = "apps"
	s.Rename(s.Network, "apps")
	s.mount([]types.ManagedObjectReference{s.Registry.Any("HostSystem").Reference()})
	// The simulator has every host managed.
	s.Hosts[0].Summary.ManagementServerIp = ""
	s.finish(object.NewVirtualDiskManager(s.Admin).CreateVirtualDisk(s.t.Context(),
		VMDK, nil, &types.FileBackedVirtualDiskSpec{CapacityKb: DiskGiB << 20}))
}

func (s *Server) mount(hosts []types.ManagedObjectReference) {
	s.Directory = s.t.TempDir()
	for _, host := range hosts {
		storage, err := object.NewHostSystem(s.Admin, host).ConfigManager().DatastoreSystem(s.t.Context())
		s.check(err)
		_, err = storage.CreateLocalDatastore(s.t.Context(), "ds1", s.Directory)
		s.check(err)
		s.Hosts = append(s.Hosts, s.Registry.Get(host).(*simulator.HostSystem))
	}
	s.Datastore = s.Registry.Any("Datastore").Reference()
}

// Rename takes a name as the API spells it, with slashes and percent signs escaped.
func (s *Server) Rename(ref types.ManagedObjectReference, name string) {
	switch found := s.Registry.Get(ref).(type) {
	case *simulator.DistributedVirtualPortgroup:
		found.Name = name
		found.Entity().Name = name
	case mo.Entity:
		found.Entity().Name = name
	}
}

// AddVM makes a powered-off VM with one disk. None of its hardware is the vSphere plugin's default.
func (s *Server) AddVM(name string, extraConfig map[string]string) *simulator.VirtualMachine {
	s.t.Helper()
	// Each gets a directory of its own, whatever it is called afterwards.
	directory := fmt.Sprintf("vm%d", len(s.Calls("CreateVM_Task")))
	controller := &types.VirtualLsiLogicSASController{}
	controller.Key = controllerKey
	controller.ScsiCtlrUnitNumber = 7
	devices, err := object.VirtualDeviceList{controller}.ConfigSpec(types.VirtualDeviceConfigSpecOperationAdd)
	s.check(err)
	created := s.finish(object.NewFolder(s.Admin, s.Folder).CreateVM(s.t.Context(), types.VirtualMachineConfigSpec{
		Name: directory, GuestId: "ubuntu64Guest", Firmware: "efi", DeviceChange: devices,
		Files:       &types.VirtualMachineFileInfo{VmPathName: "[ds1]"},
		ExtraConfig: object.OptionValueListFromMap(extraConfig),
	}, object.NewResourcePool(s.Admin, s.Pool), nil))
	vm := s.Registry.Get(created.Result.(types.ManagedObjectReference)).(*simulator.VirtualMachine)
	s.AddDisk(vm, 0, Beside(vm, "root.vmdk"))
	s.Rename(vm.Self, name)
	return vm
}

// AddMachine makes a running VM that carries the mark of the cluster "prod" with this ID.
func (s *Server) AddMachine(name, clusterID string) *simulator.VirtualMachine {
	s.t.Helper()
	mark, err := machine.Mark{ClusterID: clusterID, Cluster: "prod", Name: name, Disks: 1}.Encode()
	s.check(err)
	vm := s.AddVM(name, map[string]string{machine.MarkKey: mark})
	s.PowerOn(vm)
	return vm
}

// AddCopy makes a running VM with the extraConfig of another, as cloning or restoring that one would.
func (s *Server) AddCopy(name string, original *simulator.VirtualMachine) *simulator.VirtualMachine {
	s.t.Helper()
	vm := s.AddVM(name, object.OptionValueList(original.Config.ExtraConfig).StringMap())
	s.PowerOn(vm)
	return vm
}

// PowerOn starts a VM.
func (s *Server) PowerOn(vm *simulator.VirtualMachine) {
	s.t.Helper()
	s.finish(object.NewVirtualMachine(s.Admin, vm.Self).PowerOn(s.t.Context()))
}

// VMs lists, sorted, the names of all VMs but the template.
func (s *Server) VMs() []string {
	var names []string
	for _, vm := range s.Registry.All("VirtualMachine") {
		if s.Template == nil || vm.Reference() != s.Template.Self {
			names = append(names, vm.Entity().Name)
		}
	}
	slices.Sort(names)
	return names
}

func (s *Server) finish(task *object.Task, err error) *types.TaskInfo {
	s.t.Helper()
	s.check(err)
	info, err := task.WaitForResult(s.t.Context())
	s.check(err)
	return info
}
