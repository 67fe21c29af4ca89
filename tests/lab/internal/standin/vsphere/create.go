package vsphere

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// checkTemplate makes the plan-time checks of a new VM. A template that is not known yet is taken on trust.
func (v vcenter) checkTemplate(ctx context.Context, m machine) error {
	if orZero(m.Clone).TemplateUUID == "" || v.isLibraryItem(ctx, m.Clone.TemplateUUID) {
		return nil
	}
	template, err := v.findVM(ctx, m.Clone.TemplateUUID)
	if err != nil {
		return fmt.Errorf("clone.templateUuid: %w", err)
	}
	if snapshots := orZero(template.props.Snapshot).RootSnapshotList; m.Clone.Linked && !template.props.Config.Template &&
		(len(snapshots) != 1 || len(snapshots[0].ChildSnapshotList) > 0) {
		return errors.New("clone.linkedClone: a source that is no template needs exactly one snapshot")
	}
	if want := template.props.Config.GuestId; m.GuestID != want {
		return fmt.Errorf("guestId is %q, but the template's is %q", m.GuestID, want)
	}
	inherited := scsiDisks(template.devices(), m.SCSIControllerCount)
	if len(m.Disks) < len(inherited) {
		return fmt.Errorf("disks: the template has %d, and each must be declared", len(inherited))
	}
	for i, d := range inherited {
		if m.Disks[i].Size < d.Size {
			return fmt.Errorf("disk %q is smaller than the template's %d GiB", m.Disks[i].Label, d.Size)
		}
		if own := m.Disks[i]; m.Clone.Linked && (own.Size != d.Size || own.Thin != d.Thin || own.EagerlyScrub != d.EagerlyScrub) {
			return fmt.Errorf("disk %q of a linked clone must have the template's size and provisioning", own.Label)
		}
	}
	return checkTransport(template.vAppTransports(), m.CDROMs)
}

// create returns a machine with a UUID whenever it leaves a VM behind, even along with an error.
func (v vcenter) create(ctx context.Context, m machine) (machine, error) {
	makeVM := v.cloneBare
	if m.Clone == nil {
		makeVM = v.assemble
	} else if v.isLibraryItem(ctx, m.Clone.TemplateUUID) {
		makeVM = v.deploy
	}
	vm, err := makeVM(ctx, m)
	if err != nil {
		return machine{}, fmt.Errorf("cloning or creating %s: %w", m.Name, err)
	}
	m.UUID = vm.props.Config.Uuid
	if m.Clone != nil {
		m, err = v.configureClone(ctx, vm, m)
		if err != nil {
			return machine{}, errors.Join(fmt.Errorf("configuring %s: %w", m.Name, err), v.destroy(ctx, m))
		}
	}
	failure := await(ctx)(vm.PowerOn(ctx))
	if failure == nil {
		failure = v.tag(ctx, vm, m.Tags)
	}
	if failure == nil && vm.props.Runtime.Host == nil {
		failure = errors.New("the account cannot see the VM's host, and the official plugin crashes on that")
	}
	created, err := v.read(ctx, m)
	if err != nil {
		return m, errors.Join(failure, err)
	}
	return created, failure
}

// cloneBare sets nothing but the name and place. A create that is killed from here on leaves a VM that carries
// neither the annotation nor the extraConfig.
func (v vcenter) cloneBare(ctx context.Context, m machine) (liveVM, error) {
	template, err := v.findVM(ctx, m.Clone.TemplateUUID)
	if err != nil {
		return liveVM{}, err
	}
	folder, err := v.folder(ctx, m)
	if err != nil {
		return liveVM{}, err
	}
	// The simulator panics on a datastore that does not exist.
	if _, err := v.datastoreName(ctx, *m.datastore()); err != nil {
		return liveVM{}, err
	}
	if err := v.checkHost(ctx, m); err != nil {
		return liveVM{}, err
	}
	spec := types.VirtualMachineCloneSpec{Location: types.VirtualMachineRelocateSpec{Pool: m.pool(), Datastore: m.datastore(), Host: m.host()}}
	if m.Clone.Linked && template.props.Config.Template {
		spec.Location.DiskMoveType = string(types.VirtualMachineRelocateDiskMoveOptionsMoveAllDiskBackingsAndAllowSharing)
	} else if m.Clone.Linked {
		spec.Location.DiskMoveType = string(types.VirtualMachineRelocateDiskMoveOptionsCreateNewChildDiskBacking)
		spec.Snapshot = orZero(template.props.Snapshot).CurrentSnapshot
	}
	return v.awaitVM(ctx)(template.Clone(ctx, folder, m.Name, spec))
}

// checkHost reads the summaries only because the official plugin does, which takes the right to.
func (v vcenter) checkHost(ctx context.Context, m machine) error {
	if m.HostID == "" {
		return nil
	}
	collector := property.DefaultCollector(v.client)
	var pool mo.ResourcePool
	if err := collector.RetrieveOne(ctx, *m.pool(), []string{"owner", "summary"}, &pool); err != nil {
		return err
	}
	var cluster mo.ComputeResource
	if err := collector.RetrieveOne(ctx, pool.Owner, []string{"host", "summary"}, &cluster); err != nil {
		return err
	}
	if !slices.Contains(cluster.Host, *m.host()) {
		return fmt.Errorf("the host %s does not serve the resource pool %s", m.HostID, m.ResourcePoolID)
	}
	return nil
}

// assemble makes a VM from no template, in one step.
func (v vcenter) assemble(ctx context.Context, m machine) (liveVM, error) {
	if len(m.PCIDevices) > 0 {
		return liveVM{}, errors.New("pciDeviceIds: the official plugin looks for the VM before it has made it")
	}
	folder, err := v.folder(ctx, m)
	if err != nil {
		return liveVM{}, err
	}
	datastore, err := v.datastoreName(ctx, *m.datastore())
	if err != nil {
		return liveVM{}, err
	}
	e := new(edit)
	if err := errors.Join(e.setControllers(m.SCSIControllerCount, m.SCSIType), v.setDevices(ctx, e, machine{}, m)); err != nil {
		return liveVM{}, err
	}
	spec := m.configSpec(m.ExtraConfig, e)
	spec.Files = &types.VirtualMachineFileInfo{VmPathName: "[" + datastore + "]"}
	var host *object.HostSystem
	if m.HostID != "" {
		host = object.NewHostSystem(v.client, *m.host())
	}
	return v.awaitVM(ctx)(folder.CreateVM(ctx, spec, object.NewResourcePool(v.client, *m.pool()), host))
}

func (v vcenter) awaitVM(ctx context.Context) func(*object.Task, error) (liveVM, error) {
	return func(task *object.Task, err error) (liveVM, error) {
		if err != nil {
			return liveVM{}, err
		}
		info, err := task.WaitForResult(ctx)
		if err != nil {
			return liveVM{}, err
		}
		return v.loadVM(ctx, info.Result.(types.ManagedObjectReference))
	}
}

// configureClone returns m with the identities of the disks that it inherited.
func (v vcenter) configureClone(ctx context.Context, vm liveVM, m machine) (machine, error) {
	controllers := newEdit(vm)
	if err := controllers.setControllers(m.SCSIControllerCount, m.SCSIType); err != nil {
		return m, err
	}
	if err := vm.reconfigure(ctx, m.configSpec(m.ExtraConfig, controllers)); err != nil {
		return m, err
	}
	vm, err := v.loadVM(ctx, vm.Reference())
	if err != nil {
		return m, err
	}

	// The template's disks become the first declared ones, and keep their provisioning whatever those say.
	m.Disks = slices.Clone(m.Disks)
	var inherited []disk
	for i, d := range scsiDisks(vm.devices(), m.SCSIControllerCount) {
		inherited = append(inherited, d.disk)
		m.Disks[i].UUID, m.Disks[i].Thin, m.Disks[i].EagerlyScrub = d.UUID, d.Thin, d.EagerlyScrub
	}

	// The template's network cards are never reused, but the official plugin reads each before it removes it.
	e := newEdit(vm)
	for i, card := range cards(e.devices) {
		if backing, standard := card.GetVirtualDevice().Backing.(*types.VirtualEthernetCardNetworkBackingInfo); standard && backing.Network == nil {
			return m, fmt.Errorf("the network %q of the template's adapter %d is not on the host, or the account cannot see it", backing.DeviceName, i)
		}
		e.remove(card)
	}
	if err := v.setDevices(ctx, e, machine{Disks: inherited, CDROMs: readCDROMs(e.devices)}, m); err != nil {
		return m, err
	}
	if err := v.passThrough(ctx, e, m); err != nil {
		return m, err
	}
	return m, vm.reconfigure(ctx, m.configSpec(m.ExtraConfig, e))
}
