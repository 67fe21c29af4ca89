package vsphere

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/view"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

const (
	// operationTimeout bounds one call from the engine, with all of its tasks.
	operationTimeout = 30 * time.Minute
	shutdownTimeout  = 3 * time.Minute
)

var errNoMachine = errors.New("no such virtual machine")

type vcenter struct {
	client *vim25.Client
	rest   func() (*rest.Client, error)
}

// liveVM is a VM with its properties as they were when it was loaded.
type liveVM struct {
	*object.VirtualMachine
	props mo.VirtualMachine
}

func (v vcenter) findVM(ctx context.Context, biosUUID string) (liveVM, error) {
	found, err := object.NewSearchIndex(v.client).FindByUuid(ctx, nil, biosUUID, true, new(false))
	if err != nil {
		return liveVM{}, err
	}
	if found == nil {
		return liveVM{}, fmt.Errorf("%w: UUID %s", errNoMachine, biosUUID)
	}
	return v.loadVM(ctx, found.Reference())
}

func (v vcenter) loadVM(ctx context.Context, ref types.ManagedObjectReference) (liveVM, error) {
	vm := liveVM{VirtualMachine: object.NewVirtualMachine(v.client, ref)}
	err := vm.Properties(ctx, ref, []string{"config", "runtime", "guest", "resourcePool", "datastore", "snapshot"}, &vm.props)
	return vm, err
}

func (vm liveVM) devices() object.VirtualDeviceList { return vm.props.Config.Hardware.Device }

func (vm liveVM) toolsRunning() bool {
	return vm.props.Guest != nil &&
		vm.props.Guest.ToolsRunningStatus == string(types.VirtualMachineToolsRunningStatusGuestToolsRunning)
}

func (vm liveVM) poweredOff() bool {
	return vm.props.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOff
}

func (vm liveVM) vAppTransports() []string {
	if vm.props.Config.VAppConfig == nil {
		return nil
	}
	return vm.props.Config.VAppConfig.GetVmConfigInfo().OvfEnvironmentTransport
}

func (vm liveVM) reconfigure(ctx context.Context, spec types.VirtualMachineConfigSpec) error {
	return await(ctx)(vm.Reconfigure(ctx, spec))
}

// stop asks the guest to shut down, and cuts the power if it cannot or does not.
func (vm liveVM) stop(ctx context.Context) error {
	if vm.poweredOff() {
		return nil
	}
	if vm.toolsRunning() && vm.ShutdownGuest(ctx) == nil {
		patience, cancel := context.WithTimeout(ctx, shutdownTimeout)
		defer cancel()
		if vm.WaitForPowerState(patience, types.VirtualMachinePowerStatePoweredOff) == nil {
			return nil
		}
	}
	return await(ctx)(vm.PowerOff(ctx))
}

// await waits for a task that has just been started. Task.Wait makes a property collector of its own; on a shared
// one, the simulator's waiters take each other's updates.
func await(ctx context.Context) func(*object.Task, error) error {
	return func(task *object.Task, err error) error {
		if err != nil {
			return err
		}
		return task.Wait(ctx)
	}
}

func (m machine) pool() *types.ManagedObjectReference {
	return &types.ManagedObjectReference{Type: "ResourcePool", Value: m.ResourcePoolID}
}

func (m machine) datastore() *types.ManagedObjectReference {
	return &types.ManagedObjectReference{Type: "Datastore", Value: m.DatastoreID}
}

func (m machine) host() *types.ManagedObjectReference {
	if m.HostID == "" {
		return nil
	}
	return &types.ManagedObjectReference{Type: "HostSystem", Value: m.HostID}
}

// folder finds the machine's folder, which is relative to the VM folder of its pool's datacenter.
func (v vcenter) folder(ctx context.Context, m machine) (*object.Folder, error) {
	pool, err := find.InventoryPath(ctx, v.client, *m.pool())
	if err != nil {
		return nil, fmt.Errorf("resource pool %q: %w", m.ResourcePoolID, err)
	}
	// As in the official plugin, a datacenter whose own name starts with "host" is cut in the wrong place.
	datacenter, _, _ := strings.Cut(pool, "/host")
	return find.NewFinder(v.client).Folder(ctx, path.Join("/", datacenter, "vm", m.Folder))
}

func (v vcenter) datastoreName(ctx context.Context, ref types.ManagedObjectReference) (string, error) {
	name, err := object.NewDatastore(v.client, ref).ObjectName(ctx)
	if err != nil {
		return "", fmt.Errorf("datastore %q: %w", ref.Value, err)
	}
	return name, nil
}

// networkBacking connects a card to the network of any kind whose managed object ID is id.
func (v vcenter) networkBacking(ctx context.Context, id string) (types.BaseVirtualDeviceBackingInfo, error) {
	kinds := []string{"Network"}
	networks, err := view.NewManager(v.client).CreateContainerView(ctx, v.client.ServiceContent.RootFolder, kinds, true)
	if err != nil {
		return nil, err
	}
	defer func() { _ = networks.Destroy(ctx) }()
	refs, err := networks.Find(ctx, kinds, nil)
	if err != nil {
		return nil, err
	}
	for _, ref := range refs {
		if network, ok := object.NewReference(v.client, ref).(object.NetworkReference); ok && ref.Value == id {
			return network.EthernetCardBackingInfo(ctx)
		}
	}
	return nil, fmt.Errorf("no network has the ID %q", id)
}
