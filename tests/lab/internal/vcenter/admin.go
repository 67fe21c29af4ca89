package vcenter

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// This file does what somebody else might do in vCenter, behind the product's back.

// foreignDiskDir is where vSphere's CSI driver keeps volumes.
const foreignDiskDir = "fcd"

// PowerOn starts a VM unless it runs.
func (v *VCenter) PowerOn(ctx context.Context, name string) error {
	return v.power(ctx, name, object.VirtualMachine.PowerOn)
}

// PowerOff kills a VM unless it is off.
func (v *VCenter) PowerOff(ctx context.Context, name string) error {
	return v.power(ctx, name, object.VirtualMachine.PowerOff)
}

func (v *VCenter) power(ctx context.Context, name string, change func(object.VirtualMachine, context.Context) (*object.Task, error)) error {
	vm, err := v.find(name)
	if err != nil {
		return err
	}
	if err := v.finish(ctx)(change(*vm, ctx)); err != nil && !fault.Is(err, new(types.InvalidPowerState)) {
		return err
	}
	return nil
}

// Delete kills and destroys a VM, and with it every attached disk.
func (v *VCenter) Delete(ctx context.Context, name string) error {
	if err := v.PowerOff(ctx, name); err != nil {
		return err
	}
	return v.power(ctx, name, object.VirtualMachine.Destroy)
}

// Resize changes a VM's CPU count where it stands, as a hot add does.
func (v *VCenter) Resize(ctx context.Context, name string, cpus int32) error {
	vm, err := v.find(name)
	if err != nil {
		return err
	}
	return v.finish(ctx)(vm.Reconfigure(ctx, types.VirtualMachineConfigSpec{NumCPUs: cpus}))
}

// AttachDisk makes a disk outside the VM's directory, attaches it, and returns its path.
func (v *VCenter) AttachDisk(ctx context.Context, name string) (string, error) {
	vm, err := v.find(name)
	if err != nil {
		return "", err
	}
	devices, err := vm.Device(ctx)
	if err != nil {
		return "", err
	}
	controller, err := devices.FindDiskController("scsi")
	if err != nil {
		return "", err
	}
	datastore := v.registry.Any("Datastore").(*simulator.Datastore)
	if v.client.IsVC() {
		datastore = v.registry.Get(v.inventory.datastore).(*simulator.Datastore)
	}
	if err := os.MkdirAll(filepath.Join(v.datastoreDir, datastore.Name, foreignDiskDir), 0o700); err != nil {
		return "", err
	}
	path := datastorePath(fmt.Sprintf("%s/%s/volume-%d.vmdk", datastore.Name, foreignDiskDir, serial.Add(1)))
	disk := devices.CreateDisk(controller, datastore.Self, path)
	disk.Key = 2000 + *disk.UnitNumber
	disk.CapacityInKB = 1 << 20
	return path, vm.AddDevice(ctx, disk)
}

// DropSessions logs every client out.
func (v *VCenter) DropSessions(ctx context.Context) error {
	var manager mo.SessionManager
	ref := *v.client.ServiceContent.SessionManager
	if err := property.DefaultCollector(v.client).RetrieveOne(ctx, ref, []string{"sessionList"}, &manager); err != nil {
		return err
	}
	for _, s := range manager.SessionList {
		err := session.NewManager(v.client).TerminateSession(ctx, []string{s.Key})
		if err != nil && !fault.Is(err, new(types.NotFound)) {
			return err
		}
	}
	return nil
}
