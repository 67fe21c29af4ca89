package vcenter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// csiHardware is the hardware version that vSphere's CSI driver needs.
const csiHardware = 15

// image is what VMs are made from. It is zero if it cannot be found.
type image struct {
	machine.Template
	// vm is set if it is in the inventory, and used is what its disks take there.
	vm         *entity
	used       spec.Size
	isTemplate bool
	snapshots  int
	datastores []types.ManagedObjectReference
	// diskStores has the datastore of each disk, which is nil if the account cannot see it.
	diskStores []*types.ManagedObjectReference
	// toolsUnseen is set if vCenter has no record of VMware Tools in it.
	toolsUnseen bool
	// imported is the template that the cluster has made of an OVA, if it has.
	imported *entity
	// A clone inherits these. The adapters are given by their backings.
	adapters     []types.BaseVirtualDeviceBackingInfo
	extraConfig  map[string]string
	hasTransport bool
}

// findImage reads each image once, whatever number of pools share it.
func (p *part) findImage(ctx context.Context) (err error) {
	source, setting := p.pool.Image, p.pool.Image.Setting()
	switch {
	case !p.strict || p.datacenter == nil:
		return nil
	case p.client.IsVC() && source.VMDK != "":
		p.fail(setting, "works only on a standalone host, and this is a vCenter", "use image.template, image.library or image.ova")
		return nil
	case !p.client.IsVC() && source.VMDK == "" && source.OVA == "":
		p.fail(setting, "needs vCenter, and this is an ESXi host, which cannot clone", "use image.ova or image.vmdk, or name the vCenter that manages the host")
		return nil
	}
	key := fmt.Sprintf("%q", []string{p.datacenter.id(), source.Template, source.Library, source.OVA, source.SHA256, source.VMDK, source.Firmware})
	var known bool
	if p.image, known = p.images[key]; !known {
		p.image, err = p.readImage(ctx)
	}
	if problem, unfit := errors.AsType[spec.Problem](err); unfit {
		p.image = image{}
		p.fail(setting, problem.Message, problem.Remedy)
		return nil
	}
	p.images[key], p.site.Template = p.image, p.image.Template
	return err
}

func (p *part) readImage(ctx context.Context) (image, error) {
	source := p.pool.Image
	switch {
	case source.Library != "":
		return p.readLibraryItem(ctx, source.Library)
	case source.OVA != "":
		return p.readOVA(ctx, source)
	case source.VMDK != "":
		template, err := describeVMDK(ctx, p.client, source)
		return image{Template: template}, err
	}
	// Only a full path reaches into another datacenter.
	scope := p.datacenter
	if strings.HasPrefix(source.Template, "/") {
		scope = nil
	}
	vm, err := p.inventory.find(templates, scope, source.Template)
	if err != nil {
		return image{}, err
	}
	return p.readTemplate(ctx, vm)
}

// readOVA foresees the import, unless that has been made.
func (p *part) readOVA(ctx context.Context, source spec.Image) (image, error) {
	all, err := p.owner.Fleet(p.Cluster.Name, p.ID).imports(ctx, p.client)
	if err != nil {
		return image{}, err
	}
	made := all[machine.ImportName(p.Cluster.Name, p.ID, source)]
	if made.Template == nil {
		archive, read, err := openOVA(ctx, p.Cluster, source)
		if err == nil {
			_ = archive.Close()
		}
		return read, err
	}
	vm := p.inventory.byID(made.vm.Reference().Value)
	if vm == nil || !p.client.IsVC() {
		return image{Template: *made.Template}, nil
	}
	found, err := p.readTemplate(ctx, vm)
	return image{Template: *made.Template, imported: vm, adapters: found.adapters, extraConfig: found.extraConfig}, err
}

func (p *part) readTemplate(ctx context.Context, vm *entity) (image, error) {
	var found mo.VirtualMachine
	if err := property.DefaultCollector(p.client).RetrieveOne(ctx, vm.ref, []string{"config", "snapshot", "datastore", "summary.storage"}, &found); err != nil {
		return image{}, err
	}
	config := found.Config
	if config == nil {
		return image{}, spec.Problem{Message: "vCenter cannot read the template " + vm.path, Remedy: "check its datastore and its host"}
	}
	read, err := describe(config)
	read.vm, read.isTemplate, read.datastores = vm, config.Template, found.Datastore
	read.toolsUnseen = config.Tools == nil || config.Tools.ToolsVersion == 0
	if found.Summary.Storage != nil {
		read.used = spec.Size(found.Summary.Storage.Committed)
	}
	for _, disk := range disksOf(config.Hardware.Device) {
		if backing, ok := disk.Backing.(types.BaseVirtualDeviceFileBackingInfo); ok {
			read.diskStores = append(read.diskStores, backing.GetVirtualDeviceFileBackingInfo().Datastore)
		}
	}
	read.snapshots = len(snapshotsOf(found))
	for _, device := range config.Hardware.Device {
		if isAdapter(device) {
			read.adapters = append(read.adapters, device.GetVirtualDevice().Backing)
		}
	}
	return read, err
}

func isAdapter(device types.BaseVirtualDevice) bool {
	_, is := device.(types.BaseVirtualEthernetCard)
	return is
}

// mayHold lets an image that names only the release hold a vendor's build of it. Its first VM tells.
func mayHold(stated, wanted spec.Version) bool {
	return stated.IsZero() || stated == wanted || stated == wanted.Release()
}

// checkImage says whether the image fits the pool and its hosts.
func (p *part) checkImage() {
	have, setting := p.image.Template, p.pool.Image.Setting()
	if !p.strict {
		have = p.Known[p.pool.Key()].Template
	}
	if p.Cluster.CSI != nil && !p.pool.Balancer && have.Hardware != 0 && have.Hardware < csiHardware {
		p.Problems.Add(p.field(setting), fmt.Sprintf("has hardware version %d, and csi needs %d", have.Hardware, csiHardware),
			"make a copy under a new name, upgrade its compatibility, and name that")
	}
	if !p.strict || len(have.Disks) == 0 {
		return
	}
	if p.compute != nil && p.compute.hardware != 0 && have.Hardware > p.compute.hardware {
		p.fail(setting, fmt.Sprintf("has hardware version %d, and %s runs up to %d", have.Hardware, p.compute.path, p.compute.hardware),
			"use an image that was built for these hosts")
	}
	if !p.pool.Balancer && !mayHold(have.Kubernetes, p.pool.KubernetesVersion) {
		p.fail(setting, fmt.Sprintf("holds Kubernetes %s, not %s", have.Kubernetes, p.pool.KubernetesVersion), "change kubernetesVersion and "+setting+" together")
	}
	// One that came from an OVA and has never run looks the same, so this cannot be an error.
	if p.image.toolsUnseen {
		p.warn(p.field(setting) + ": vCenter has never seen VMware Tools run in " + p.image.vm.path + "; without open-vm-tools in it no node can join")
	}
	p.checkDisks(have.Disks)
	// A standalone host takes only the image's disk.
	if p.client.IsVC() {
		p.checkGuestinfo()
	}
	if p.pool.Image.IsLinked() {
		p.checkLinked()
	}
	if p.pool.Image.Template != "" && slices.Contains(p.image.diskStores, nil) {
		p.fail(setting, "lies on a datastore that this account cannot see, which crashes the vSphere plugin", askAdministrator)
	}
}

func (p *part) checkLinked() {
	switch source := p.image; {
	// vCenter would make full clones, and not say so.
	case source.isTemplate && source.snapshots == 0:
		p.fail("image.linkedClone", "shares the disks of a snapshot, and the template "+source.vm.path+" has none",
			"convert it to a VM, take a snapshot and convert it back; or set image.linkedClone to false, which replaces the machines that have it")
	case !source.isTemplate && source.snapshots != 1:
		p.fail("image.linkedClone", fmt.Sprintf("needs just one snapshot, and %s is a VM with %d", source.vm.path, source.snapshots),
			"give it exactly one, or set image.linkedClone to false")
	}
	for _, ref := range p.image.datastores {
		if p.inventory.byID(ref.Value) == nil {
			p.fail("image.linkedClone", "this account cannot see the template's datastore "+ref.Value, askAdministrator)
		}
	}
}

func (p *part) checkDisks(disks []machine.Disk) {
	field, first := p.pool.Field+".disk", disks[0].GiB
	switch linked := p.pool.Image.IsLinked(); {
	case linked && p.pool.Disk.GiB() != first:
		p.Problems.Add(field, fmt.Sprintf("%s is not the size of the template's first disk, which a linked clone keeps", p.pool.Disk),
			fmt.Sprintf("use %dGi, or set image.linkedClone to false", first))
	case p.pool.Disk.GiB() < first:
		p.Problems.Add(field, fmt.Sprintf("%s is less than the image's first disk, which cannot shrink", p.pool.Disk), fmt.Sprintf("use %dGi or more", first))
	}
	if room := p.image.SCSIControllers*disksPerController - len(disks); len(p.pool.ExtraDisks) > room {
		p.Problems.Add(p.pool.Field+".extraDisks", fmt.Sprintf("the image's controllers have room for %d more disks", room), "use fewer and larger disks")
	}
	if !p.client.IsVC() && len(disks) > 1 {
		p.fail("image.ova", "has several disks, and a standalone host takes only one", "use an image with one disk, and extraDisks")
	}
	if !slices.Contains([]string{"pvscsi", "lsilogic", "lsilogic-sas"}, p.image.SCSIType) {
		p.fail(p.pool.Image.Setting(), "has a controller of the type "+p.image.SCSIType+", which the vSphere plugin refuses", "change it to PVSCSI")
	}
}
