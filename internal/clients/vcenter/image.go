package vcenter

import (
	"context"
	"errors"
	"fmt"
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
	// vm is set if the image is in the inventory, and used is the space that its disks take there.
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
func (p *zonePool) findImage(ctx context.Context) (err error) {
	source := p.pool.Image
	setting := p.pool.Image.Setting()
	switch {
	case !p.strict || p.datacenter == nil:
		return nil
	case p.client.IsVC() && source.VMDK != "":
		p.fail(setting, "works only on a standalone host, and this is a vCenter", "use image.template, image.library or image.ova")
		return nil
	case !p.client.IsVC() && source.VMDK == "" && source.OVA == "":
		p.fail(setting, "needs vCenter, and this is an ESXi host, which cannot clone",
			"use image.ova or image.vmdk, or name the vCenter that manages the host")
		return nil
	}
	key := fmt.Sprintf("%q", []string{
		p.datacenter.id(), source.Template, source.Library, source.OVA, source.SHA256, source.VMDK, source.Firmware,
	})
	var known bool
	p.image, known = p.images[key]
	if !known {
		p.image, err = p.readImage(ctx)
	}
	if problem, unfit := errors.AsType[spec.Problem](err); unfit {
		p.image = image{}
		p.fail(setting, problem.Message, problem.Remedy)
		return nil
	}
	p.images[key] = p.image
	p.site.Template = p.image.Template
	return err
}

func (p *zonePool) readImage(ctx context.Context) (image, error) {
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

// readOVA describes the template that importing an OVA will make, or has made.
func (p *zonePool) readOVA(ctx context.Context, source spec.Image) (image, error) {
	all, err := p.owner.ClusterVMs(p.Cluster.Name, p.ID).imports(ctx, p.client)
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

func (p *zonePool) readTemplate(ctx context.Context, vm *entity) (image, error) {
	var found mo.VirtualMachine
	properties := []string{"config", "snapshot", "datastore", "summary.storage"}
	if err := property.DefaultCollector(p.client).RetrieveOne(ctx, vm.ref, properties, &found); err != nil {
		return image{}, err
	}
	config := found.Config
	if config == nil {
		return image{}, spec.Problem{Message: "vCenter cannot read the template " + vm.path, Remedy: "check its datastore and its host"}
	}
	read, err := describeVM(config)
	read.vm = vm
	read.isTemplate = config.Template
	read.datastores = found.Datastore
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
