package vcenter

import (
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// This file says what each SOAP call needs, after the vSphere API reference. It must not follow Slipway's own list,
// which it is there to test.

const (
	allocateSpace  = "Datastore.AllocateSpace"
	fileManagement = "Datastore.FileManagement"
	assignNetwork  = "Network.Assign"
	assignToPool   = "Resource.AssignVMToPool"
	viewPolicies   = "StorageProfile.View"
	importVApp     = "VApp.Import"

	vmConfig       = "VirtualMachine.Config."
	vmInteract     = "VirtualMachine.Interact."
	vmInventory    = "VirtualMachine.Inventory."
	vmProvisioning = "VirtualMachine.Provisioning."

	// unlisted is held by nobody, so that a call that the lab has not been taught is not let through unchecked.
	unlisted = "Lab.UnlistedCall"
)

// callsByPrivilege has the calls that need one privilege on the object called. For an object outside the inventory,
// such as a manager, that means on the root folder.
var callsByPrivilege = map[string][]string{
	systemAnonymous: {
		"RetrieveServiceContent", "PbmRetrieveServiceContent", "Login", "AcquireGenericServiceTicket",
		"RetrieveProperties", "RetrievePropertiesEx",
		// These work on what the session itself has made.
		"DestroyView", "ModifyListView", "DestroyPropertyFilter", "CancelTask",
		"HttpNfcLeaseProgress", "HttpNfcLeaseComplete", "HttpNfcLeaseAbort", "HttpNfcLeaseGetManifest",
	},
	systemView: {
		"Logout", "CurrentTime", "CreateListView",
		"ContinueRetrievePropertiesEx", "CancelRetrievePropertiesEx", "CreatePropertyCollector", "DestroyPropertyCollector",
		"CreateFilter", "WaitForUpdatesEx", "CancelWaitForUpdates",
		"FindByUuid", "FindByInventoryPath", "FindChild", "DVSManagerLookupDvPortGroup",
		"QueryConfigOptionDescriptor", "QueryConfigOption", "QueryConfigOptionEx", "QueryConfigTarget",
		"ParseDescriptor", "QueryVirtualDiskUuid",
	},
	systemRead:                          {"Reload", "RefreshDatastore", "RefreshStorageInfo"},
	"Sessions.ValidateSession":          {"SessionIsActive"},
	"Sessions.TerminateSession":         {"TerminateSession"},
	"Folder.Create":                     {"CreateFolder"},
	"Resource.CreatePool":               {"CreateResourcePool"},
	"Host.Inventory.EditCluster":        {"ReconfigureComputeResource_Task", "ReconfigureCluster_Task"},
	vmInteract + "PowerOn":              {"PowerOnVM_Task"},
	vmInteract + "PowerOff":             {"PowerOffVM_Task", "ShutdownGuest", "TerminateVM"},
	vmInteract + "Reset":                {"ResetVM_Task", "RebootGuest"},
	vmInventory + "Unregister":          {"UnregisterVM"},
	vmConfig + "UpgradeVirtualHardware": {"UpgradeVM_Task"},
	vmProvisioning + "MarkAsTemplate":   {"MarkAsTemplate"},
	vmProvisioning + "Customize":        {"CustomizeVM_Task"},

	"VirtualMachine.State.CreateSnapshot": {"CreateSnapshot_Task", "CreateSnapshotEx_Task"},
	viewPolicies: {
		"PbmQueryProfile", "PbmRetrieveContent", "PbmQueryAssociatedProfile", "PbmQueryAssociatedProfiles",
		"PbmCheckRequirements", "PbmCheckCompatibility", "PbmQueryMatchingHub",
	},
}

var privilegeOfCall = invert(callsByPrivilege)

func invert(lists map[string][]string) map[string]string {
	inverse := map[string]string{}
	for key, list := range lists {
		for _, item := range list {
			inverse[item] = key
		}
	}
	return inverse
}

func (v *VCenter) needsOf(call *simulator.Method) (n needs) {
	this := &call.This
	if !v.isEntity(call.This) {
		this = new(v.root())
	}
	switch request := call.Body.(type) {
	case *types.CreateContainerView:
		n.add(&request.Container, systemView)
	case *types.HasPrivilegeOnEntity:
		n.add(&request.Entity, systemRead)
	case *types.RetrieveEntityPermissions:
		n.add(&request.Entity, systemRead)
	case *types.HasPrivilegeOnEntities:
		n = onEach(request.Entity, systemRead)
	case *types.HasUserPrivilegeOnEntities:
		n = onEach(request.Entities, systemView)
	case *types.FetchUserPrivilegeOnEntities:
		n = onEach(request.Entities, systemView)

	case *types.ReconfigVM_Task:
		n = v.reconfigureNeeds(call.This, v.hardwareOf(call.This), request.Spec)
	case *types.CloneVM_Task:
		n = v.cloneNeeds(request)
	case *types.CreateVM_Task:
		n.add(this, vmInventory+"Create")
		n.add(&request.Pool, assignToPool)
		n = append(n, v.createNeeds(call.This, request.Config)...)
	case *types.CreateImportSpec:
		n.add(&request.ResourcePool, importVApp)
		n.add(&request.Datastore, allocateSpace)
	case *types.ImportVApp:
		folder := v.folderOrDefault(request.Folder)
		n = importNeeds(call.This, folder)
		if spec, ok := request.Spec.(*types.VirtualMachineImportSpec); ok {
			n = append(n, v.createNeeds(folder, spec.ConfigSpec)...)
		}
	case *types.MarkAsVirtualMachine:
		n.add(this, vmProvisioning+"MarkAsVM")
		n.add(&request.Pool, assignToPool)
	case *types.RelocateVM_Task:
		n.add(this, "Resource.ColdMigrate")
		n = append(n, placeNeeds(request.Spec)...)
	case *types.MoveIntoFolder_Task:
		n = onEach(append([]types.ManagedObjectReference{call.This}, request.List...), vmInventory+"Move")
	case *types.Destroy_Task:
		n.add(this, onVMOrFolder(call.This, vmInventory+"Delete", "Folder.Delete"))
	case *types.Rename_Task:
		n.add(this, onVMOrFolder(call.This, vmConfig+"Rename", "Folder.Rename"))

	case *types.SearchDatastore_Task:
		n.add(v.datastoreOf(request.DatastorePath), "Datastore.Browse")
	case *types.SearchDatastoreSubFolders_Task:
		n.add(v.datastoreOf(request.DatastorePath), "Datastore.Browse")
	case *types.MakeDirectory:
		n = v.fileNeeds(request.Name)
	case *types.DeleteDatastoreFile_Task:
		n = v.fileNeeds(request.Name)
	case *types.CopyDatastoreFile_Task:
		n = v.fileNeeds(request.SourceName, request.DestinationName)
	case *types.MoveDatastoreFile_Task:
		n = v.fileNeeds(request.SourceName, request.DestinationName)
	case *types.CreateVirtualDisk_Task:
		n = v.fileNeeds(request.Name)
	case *types.ExtendVirtualDisk_Task:
		n = v.fileNeeds(request.Name)
	case *types.DeleteVirtualDisk_Task:
		n = v.fileNeeds(request.Name)
	case *types.CopyVirtualDisk_Task:
		n = v.fileNeeds(request.SourceName, request.DestName)

	default:
		privilege, listed := privilegeOfCall[call.Name]
		if !listed {
			privilege = unlisted
		}
		n.add(this, privilege)
	}
	return n
}

func onEach(refs []types.ManagedObjectReference, privilege string) (n needs) {
	for _, ref := range refs {
		n.add(&ref, privilege)
	}
	return n
}

func onVMOrFolder(ref types.ManagedObjectReference, onVM, onFolder string) string {
	switch ref.Type {
	case "VirtualMachine":
		return onVM
	case "Folder":
		return onFolder
	}
	return unlisted
}

func (v *VCenter) fileNeeds(paths ...string) (n needs) {
	for _, path := range paths {
		n.add(v.datastoreOf(path), fileManagement)
	}
	return n
}

// importNeeds has what both ways of deploying an OVF need. The disk's privilege on the pool is not in the reference,
// but in the least role that OpenShift has found to work.
func importNeeds(pool, folder types.ManagedObjectReference) (n needs) {
	n.add(&pool, importVApp, assignToPool, vmConfig+"AddNewDisk")
	n.add(&folder, importVApp, vmConfig+"AddNewDisk")
	return n
}

func placeNeeds(place types.VirtualMachineRelocateSpec) (n needs) {
	n.add(place.Pool, assignToPool)
	n.add(place.Host, systemView)
	n.add(place.Datastore, allocateSpace)
	for _, disk := range place.Disk {
		n.add(&disk.Datastore, allocateSpace)
	}
	return n
}

func (v *VCenter) cloneNeeds(request *types.CloneVM_Task) (n needs) {
	source, spec := v.hardwareOf(request.This), request.Spec
	switch {
	case source.template && spec.Template:
		n.add(&request.This, vmProvisioning+"CloneTemplate")
	case source.template:
		n.add(&request.This, vmProvisioning+"DeployTemplate")
	case spec.Template:
		n.add(&request.This, vmProvisioning+"CreateTemplateFromVM")
	default:
		n.add(&request.This, vmProvisioning+"Clone")
	}
	if spec.Customization != nil {
		n.add(&request.This, vmProvisioning+"Customize")
	}
	n.add(&request.Folder, vmInventory+"CreateFromExisting", vmConfig+"AddNewDisk")
	if spec.Location.Datastore == nil {
		spec.Location.Datastore = source.home
	}
	n = append(n, placeNeeds(spec.Location)...)

	var config types.VirtualMachineConfigSpec
	if spec.Config != nil {
		config = *spec.Config
	}
	config.DeviceChange = append(spec.Location.DeviceChange, config.DeviceChange...)
	source.home = spec.Location.Datastore
	n = append(n, v.reconfigureNeeds(request.Folder, source, config)...)

	// The clone is connected to the source's networks, but for the adapters that the request changes.
	changed := map[int32]bool{}
	for _, change := range config.DeviceChange {
		changed[change.GetVirtualDeviceConfigSpec().Device.GetVirtualDevice().Key] = true
	}
	for _, device := range source.devices {
		if !changed[device.GetVirtualDevice().Key] {
			n.add(v.networkOf(device), assignNetwork)
		}
	}
	if spec.PowerOn {
		n.add(&request.Folder, vmInteract+"PowerOn")
	}
	return n
}

func (v *VCenter) folderOrDefault(folder *types.ManagedObjectReference) types.ManagedObjectReference {
	if folder != nil {
		return *folder
	}
	return v.registry.Any("Datacenter").(*simulator.Datacenter).VmFolder
}

// datastoreOf returns nil unless a path names a datastore that exists.
func (v *VCenter) datastoreOf(path string) *types.ManagedObjectReference {
	var parsed object.DatastorePath
	parsed.FromString(path)
	for _, datastore := range v.registry.All("Datastore") {
		if datastore.Entity().Name == parsed.Datastore {
			return &datastore.Entity().Self
		}
	}
	return nil
}

// networkOf returns nil unless a device is an adapter on a network that exists.
func (v *VCenter) networkOf(device types.BaseVirtualDevice) *types.ManagedObjectReference {
	switch backing := device.GetVirtualDevice().Backing.(type) {
	case *types.VirtualEthernetCardDistributedVirtualPortBackingInfo:
		return &types.ManagedObjectReference{Type: "DistributedVirtualPortgroup", Value: backing.Port.PortgroupKey}
	case *types.VirtualEthernetCardNetworkBackingInfo:
		for _, entity := range v.registry.All("Network") {
			if network := entity.(*mo.Network); network.Name == backing.DeviceName {
				return &network.Self
			}
		}
	}
	return nil
}
