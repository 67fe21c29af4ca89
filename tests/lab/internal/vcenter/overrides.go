package vcenter

import (
	"cmp"
	"slices"

	"github.com/google/uuid"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

// overrides holds the methods that replace the simulator's. It is registered as a managed object, since
// the simulator ignores any other handler once a client has logged in.
type overrides struct {
	mo.ExtensibleManagedObject
	v       *VCenter
	watched watchedTasks
}

// Lock and Unlock opt out of the simulator's locking: the methods lock the VM that they work on.
func (*overrides) Lock()   {}
func (*overrides) Unlock() {}

func (v *VCenter) installOverrides() {
	o, g := &overrides{v: v}, &guard{v: v}
	o.Self = types.ManagedObjectReference{Type: "ExtensibleManagedObject", Value: "lab-overrides"}
	g.Self = types.ManagedObjectReference{Type: "ExtensibleManagedObject", Value: "lab-guard"}
	v.registry.Put(o)
	v.registry.Put(g)
	v.registry.Handler = func(ctx *simulator.Context, call *simulator.Method) (mo.Reference, types.BaseMethodFault) {
		if fault := v.admit(ctx, call); fault != nil {
			return nil, fault
		}
		v.followImage(call)
		switch {
		case ctx.Session == nil: // the simulator refuses this itself
		case v.routeFeed(ctx, call) || o.takes(ctx, call):
			call.This = o.Self
		case isLeast(ctx) && isScreened(call) && ctx.Session.Get(call.This) != nil:
			call.This = g.Self
		}
		return nil, nil
	}
}

// takes corrects a call, and tells whether it is for a method of the overrides.
func (o *overrides) takes(ctx *simulator.Context, call *simulator.Method) (taken bool) {
	v := o.v
	if v.registry.Get(call.This) == nil {
		return false
	}
	switch request := call.Body.(type) {
	case *types.CloneVM_Task, *types.ShutdownGuest, *types.RebootGuest,
		*types.HasPrivilegeOnEntity, *types.HasPrivilegeOnEntities, *types.HasUserPrivilegeOnEntities,
		*types.FetchUserPrivilegeOnEntities, *types.RetrieveEntityPermissions:
		return true
	case *types.ImportVApp:
		return call.This.Type == "ResourcePool"
	case *types.ReconfigVM_Task:
		v.withVM(call.This, func(_ *simulator.Context, vm *simulator.VirtualMachine) {
			taken = v.isBusy(ctx, vm)
			if !taken {
				v.correctReconfigure(vm, &request.Spec)
			}
		})
	case *types.Destroy_Task:
		v.withVM(call.This, func(_ *simulator.Context, vm *simulator.VirtualMachine) {
			if !isRunning(&vm.VirtualMachine) {
				allowRemoval(vm.Config.Hardware.Device...)
			}
		})
	case *types.CreateVM_Task:
		correctCreate(&request.Config)
	case *types.RetrievePropertiesEx:
		v.acceptBaseType(request.SpecSet)
	case *types.RetrieveProperties:
		v.acceptBaseType(request.SpecSet)
	case *types.CreateFilter:
		o.holdFilter(ctx, request)
	case *types.WaitForUpdatesEx:
		return request.This == v.client.ServiceContent.PropertyCollector && request.Version == "" && len(o.watched.of(ctx)) > 0
	}
	return taken
}

// ImportVApp locks the folder before the pool, as a clone does. The simulator's takes them the other way round, and the
// two can then wait for each other for ever.
func (o *overrides) ImportVApp(ctx *simulator.Context, request *types.ImportVApp) (response soap.HasFault) {
	pool := o.v.registry.Get(request.This).(*simulator.ResourcePool)
	ctx.WithLock(o.v.folderOrDefault(request.Folder), func() {
		response = pool.ImportVApp(ctx, request)
		// The import's task holds the pool until its VM exists.
		o.v.context().WithLock(pool, func() {})
	})
	return response
}

// acceptBaseType finds a cluster that is asked for as a ComputeResource, as the official plugin does for a device.
func (v *VCenter) acceptBaseType(filters []types.PropertyFilterSpec) {
	for _, filter := range filters {
		for i, object := range filter.ObjectSet {
			cluster := types.ManagedObjectReference{Type: "ClusterComputeResource", Value: object.Obj.Value}
			if object.Obj.Type == "ComputeResource" && v.registry.Get(cluster) != nil {
				filter.ObjectSet[i].Obj = cluster
			}
		}
	}
}

// correctCreate gives a new VM identities of its own. The simulator would derive them from its name.
func correctCreate(spec *types.VirtualMachineConfigSpec) {
	spec.Uuid, spec.InstanceUuid = newUUIDs()
	if spec.VAppConfig != nil {
		// vCenter always says whether a property can be set, and the official plugin counts on that.
		for _, property := range spec.VAppConfig.GetVmConfigSpec().Property {
			property.Info.UserConfigurable = cmp.Or(property.Info.UserConfigurable, new(false))
		}
	}
	for _, change := range spec.DeviceChange {
		if card, ok := change.GetVirtualDeviceConfigSpec().Device.(types.BaseVirtualEthernetCard); ok && card.GetVirtualEthernetCard().MacAddress == "" {
			assignMAC(card.GetVirtualEthernetCard())
		}
	}
}

func newUUIDs() (bios, instance string) {
	return "42" + uuid.NewString()[2:], "50" + uuid.NewString()[2:]
}

// correctReconfigure does, or arranges, what the simulator's Reconfigure would get wrong.
func (v *VCenter) correctReconfigure(vm *simulator.VirtualMachine, spec *types.VirtualMachineConfigSpec) {
	if spec.SwapPlacement != "" && !vm.Config.Template {
		vm.Config.SwapPlacement = spec.SwapPlacement
	}

	// An empty value removes a key, but the simulator adds the key if it is absent.
	present := options(vm.Config.ExtraConfig)
	spec.ExtraConfig = slices.DeleteFunc(spec.ExtraConfig, func(o types.BaseOptionValue) bool {
		option := o.GetOptionValue()
		v.forgetUnseen(vm.Self, option.Key)
		if text(option) != "" {
			return false
		}
		option.Value = ""
		_, ok := present[option.Key]
		return !ok
	})

	devices := object.VirtualDeviceList(vm.Config.Hardware.Device)
	for _, change := range spec.DeviceChange {
		changed := change.GetVirtualDeviceConfigSpec().Device
		if old := devices.FindByKey(changed.GetVirtualDevice().Key); old != nil {
			allowRemoval(old, changed)
		}
		device, ok := changed.(types.BaseVirtualEthernetCard)
		if !ok || device.GetVirtualEthernetCard().MacAddress != "" {
			continue
		}
		card := device.GetVirtualEthernetCard()
		if old, ok := devices.FindByKey(card.Key).(types.BaseVirtualEthernetCard); ok {
			card.MacAddress = old.GetVirtualEthernetCard().MacAddress
		} else {
			assignMAC(card)
		}
	}
}

// allowRemoval gives a reference to each adapter whose network is missing or hidden. The simulator panics without one.
func allowRemoval(devices ...types.BaseVirtualDevice) {
	for _, device := range devices {
		if backing, standard := device.GetVirtualDevice().Backing.(*types.VirtualEthernetCardNetworkBackingInfo); standard && backing.Network == nil {
			backing.Network = new(types.ManagedObjectReference)
		}
	}
}
