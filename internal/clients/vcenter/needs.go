package vcenter

import "slices"

// need is one reason for a permission.
type need struct {
	on *entity
	// privileges are needed in addition to Read-only, which the account has if the object was found.
	privileges []string
	propagate  bool
	lack       severity
}

// severity is what follows if the account lacks a privilege.
type severity int

const (
	// unchecked is for what vCenter cannot be asked about, and what this update does without.
	unchecked severity = iota
	warned
	refused
)

func prefixed(prefix string, names ...string) []string {
	for i, name := range names {
		names[i] = prefix + name
	}
	return names
}

// onEveryVM is what it takes to configure, run and destroy a machine, however it was made. The plugin sends the name
// with each reconfiguration, which takes Rename, and connects each adapter, which takes DeviceConnection.
var onEveryVM = prefixed("VirtualMachine.",
	"Config.AddNewDisk", "Config.AddRemoveDevice", "Config.AdvancedConfig", "Config.Annotation", "Config.CPUCount", "Config.DiskExtend",
	"Config.EditDevice", "Config.Memory", "Config.RemoveDisk", "Config.Rename", "Config.Resource", "Config.Settings", "Config.SwapPlacement",
	"Interact.DeviceConnection", "Interact.PowerOff", "Interact.PowerOn", "Inventory.Delete")

const (
	addNewDisk     = "VirtualMachine.Config.AddNewDisk"
	createVM       = "VirtualMachine.Inventory.Create"
	createFromVM   = "VirtualMachine.Inventory.CreateFromExisting"
	deleteVM       = "VirtualMachine.Inventory.Delete"
	deployTemplate = "VirtualMachine.Provisioning.DeployTemplate"
	importOVF      = "VApp.Import"
	assignNetwork  = "Network.Assign"
)

func (p *preflight) add(n need) {
	if n.on != nil {
		p.needs = append(p.needs, n)
	}
}

func (p *zonePool) severity() severity {
	if p.strict {
		return refused
	}
	return warned
}

func (p *zonePool) need(on *entity, privileges ...string) {
	p.add(need{on: on, privileges: privileges, lack: p.severity()})
}

func (p *zonePool) needOnVMs(privileges ...string) {
	p.add(need{on: p.folder, privileges: privileges, propagate: true, lack: p.severity()})
}

// needGlobally is for libraries and tags, which are outside the inventory.
func (p *zonePool) needGlobally(privileges ...string) {
	p.add(need{on: p.global, privileges: privileges, propagate: true})
}

func (p *zonePool) listNeeds() {
	p.needOnVMs(onEveryVM...)
	if p.image.NeedsCDROM {
		p.needOnVMs("VirtualMachine.Interact.SetCDMedia")
	}
	p.need(p.resourcePool, "Resource.AssignVMToPool")
	p.need(p.datastore, "Datastore.AllocateSpace")
	for _, network := range p.networks {
		p.need(network, assignNetwork)
	}
	if p.pool.Image.OVA != "" {
		p.needOnVMs(createVM, importOVF)
		p.need(p.resourcePool, importOVF, addNewDisk)
	}
	if !p.client.IsVC() {
		p.needOnVMs(createVM, "VirtualMachine.Config.AddExistingDisk")
		p.need(p.datastore, "Datastore.Browse", "Datastore.FileManagement")
		return
	}

	// The plugin reads every VM's storage policy.
	p.need(p.root, "StorageProfile.View")
	if len(p.pool.Placement.Tags) > 0 {
		attach := []string{"InventoryService.Tagging.AttachTag"}
		p.needGlobally(attach...)
		// The grant on the root takes the global one's place there.
		p.add(need{on: p.root, privileges: attach})
		p.needOnVMs("InventoryService.Tagging.ObjectAttachable")
	}
	p.listImageNeeds()
	p.listHostNeeds()
}

func (p *zonePool) listImageNeeds() {
	p.needOnVMs(createFromVM)
	if p.pool.Image.Library != "" {
		p.needGlobally("ContentLibrary.DownloadSession", "ContentLibrary.ReadStorage")
	}
	switch {
	case p.pool.Image.OVA != "":
		p.needOnVMs(deployTemplate, "VirtualMachine.Provisioning.MarkAsTemplate")
		// It stays in the folder of the pool that made it.
		if made := p.image.imported; made != nil && !made.within(p.folder) {
			p.add(need{on: made.parent, privileges: []string{deployTemplate, deleteVM}, propagate: true, lack: p.severity()})
		}
	case p.image.isTemplate:
		p.need(p.image.vm, deployTemplate)
		if p.pool.Image.Library != "" {
			p.needGlobally(deployTemplate)
		}
	case p.image.vm != nil:
		p.need(p.image.vm, "VirtualMachine.Provisioning.Clone")
	// A library item is not read when no VM is made, so its type is unknown then.
	case p.pool.Image.Library != "" && p.strict:
		p.needOnVMs(createVM, importOVF)
		p.need(p.resourcePool, importOVF, addNewDisk)
	}
	// The plugin reads the template's disks, and vCenter leaves out a datastore that the account cannot see.
	for _, ref := range p.image.diskStores {
		if ref != nil {
			p.need(p.inventory.byID(ref.Value))
		}
	}
	if p.pool.Image.IsLinked() {
		// The plugin reads each datastore on which a VM has a file.
		for _, ref := range p.image.datastores {
			p.need(p.inventory.byID(ref.Value))
		}
	}
}

func (p *zonePool) listHostNeeds() {
	if p.compute == nil {
		return
	}
	// This reaches the hosts, those that are added later too, and the VMs that hold their devices.
	hosts := need{on: p.compute.entity, propagate: true}
	if p.compute.enabled && p.Cluster.KeepsApart(p.pool) {
		hosts.privileges = []string{editCluster}
	}
	p.add(hosts)

	// Whether Slipway chooses hosts depends on an optional privilege. The role covers both cases, so it is the same whoever asks.
	moves := need{on: p.folder, privileges: []string{"Resource.ColdMigrate", "Resource.HotMigrate"}, propagate: true}
	if p.migrates {
		moves.lack = p.severity()
	}
	if p.compute.enabled && len(p.pool.PCIDevices) == 0 && p.machinesToKeepApart() > 1 {
		p.add(moves)
	}
}

// listStrayNeeds covers the machines that lie in no pool's folder, as after a change of placement.folder.
func (p *preflight) listStrayNeeds() {
	for _, vmRef := range p.VMRefs {
		vm := p.inventory.byID(vmRef.ref.Value)
		if vm == nil || p.ID == "" || vmRef.Mark.ClusterID != p.ID {
			continue
		}
		if !slices.ContainsFunc(p.zonePools, func(zonePool *zonePool) bool { return vm.within(zonePool.folder) }) {
			p.add(need{on: vm.parent, privileges: onEveryVM, propagate: true, lack: warned})
		}
	}
}
