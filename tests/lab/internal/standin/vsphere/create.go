package vsphere

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vmware/govmomi/vim25/types"
)

// checkTemplate makes the plan-time checks of a new VM. A template that is not known yet is taken on trust.
func (v vcenter) checkTemplate(ctx context.Context, m machine) error {
	if m.Clone.TemplateUUID == "" {
		return nil
	}
	template, err := v.findVM(ctx, m.Clone.TemplateUUID)
	if err != nil {
		return fmt.Errorf("clone.templateUuid: %w", err)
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
	}
	return checkTransport(template.vAppTransports(), m.CDROMs)
}

// create returns a machine with a UUID whenever it leaves a VM behind, even along with an error.
func (v vcenter) create(ctx context.Context, m machine) (machine, error) {
	vm, err := v.cloneBare(ctx, m)
	if err != nil {
		return machine{}, fmt.Errorf("cloning %s: %w", m.Name, err)
	}
	m.UUID = vm.props.Config.Uuid
	if m, err = v.configureClone(ctx, vm, m); err != nil {
		return machine{}, errors.Join(fmt.Errorf("configuring %s: %w", m.Name, err), v.destroy(ctx, m))
	}
	failure := await(ctx)(vm.PowerOn(ctx))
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
	task, err := template.Clone(ctx, folder, m.Name, types.VirtualMachineCloneSpec{
		Location: types.VirtualMachineRelocateSpec{Pool: m.pool(), Datastore: m.datastore()},
	})
	if err != nil {
		return liveVM{}, err
	}
	info, err := task.WaitForResult(ctx)
	if err != nil {
		return liveVM{}, err
	}
	return v.loadVM(ctx, info.Result.(types.ManagedObjectReference))
}

// configureClone returns m with the identities of the disks that it inherited.
func (v vcenter) configureClone(ctx context.Context, vm liveVM, m machine) (machine, error) {
	controllers := newEdit(vm)
	if err := controllers.setControllers(m.SCSIControllerCount, m.SCSIType); err != nil {
		return m, err
	}
	if err := vm.reconfigure(ctx, m.configSpec(nil, controllers)); err != nil {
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

	// The template's network cards are never reused.
	e := newEdit(vm)
	for _, card := range cards(e.devices) {
		e.remove(card)
	}
	if err := v.setDevices(ctx, e, machine{Disks: inherited, CDROMs: readCDROMs(e.devices)}, m); err != nil {
		return m, err
	}
	return m, vm.reconfigure(ctx, m.configSpec(m.ExtraConfig, e))
}
