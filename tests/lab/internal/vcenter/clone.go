package vcenter

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

// SetCloneDelay makes every later clone take at least d. Its VM appears at the end.
func (v *VCenter) SetCloneDelay(d time.Duration) { v.cloneDelay.Store(int64(d)) }

// CloneVMTask wraps the simulator's clone, which drops most of the source's settings and of the request's,
// copies MAC addresses, and derives UUIDs from the name.
func (o *overrides) CloneVMTask(ctx *simulator.Context, request *types.CloneVM_Task) soap.HasFault {
	v := o.v
	// A task holds its entity's lock while it runs. A made-up entity lets slow clones of one template overlap.
	entity := types.ManagedObjectReference{Type: "VirtualMachine", Value: "clone-" + strconv.Itoa(int(serial.Add(1)))}
	task := simulator.CreateTask(entity, "cloneVm", func(*simulator.Task) (types.AnyType, types.BaseMethodFault) {
		v.meter.addClones(1)
		defer v.meter.addClones(-1)
		time.Sleep(time.Duration(v.cloneDelay.Load()))
		return v.clone(ctx, request)
	})
	ref := task.Run(ctx)
	v.registry.AtomicUpdate(v.context(), task, []types.PropertyChange{
		{Name: "info.entity", Val: request.This},
		{Name: "info.entityName", Val: request.This.Value},
	})
	return &methods.CloneVM_TaskBody{Res: &types.CloneVM_TaskResponse{Returnval: ref}}
}

func (v *VCenter) clone(ctx *simulator.Context, request *types.CloneVM_Task) (types.AnyType, types.BaseMethodFault) {
	var asked types.VirtualMachineConfigSpec
	if request.Spec.Config != nil {
		asked = *request.Spec.Config
	}
	source, ok := v.registry.Get(request.This).(*simulator.VirtualMachine)
	if !ok {
		return nil, &types.ManagedObjectNotFound{Obj: request.This}
	}

	var inherited types.VirtualMachineConfigSpec
	var shared []types.VirtualDiskFlatVer2BackingInfo
	var started soap.HasFault
	ctx.WithLock(source, func() {
		shared = sharedDisks(source, request.Spec)
		inherited = types.VirtualMachineConfigSpec{
			Firmware:      source.Config.Firmware,
			Annotation:    source.Config.Annotation,
			SwapPlacement: string(types.VirtualMachineConfigInfoSwapPlacementTypeInherit),
		}
		bare := *request
		bare.Spec.PowerOn, bare.Spec.Template = false, false
		bare.Spec.Config = &types.VirtualMachineConfigSpec{ExtraConfig: mergeOptions(source.Config.ExtraConfig, asked.ExtraConfig)}
		bare.Spec.Config.Uuid, bare.Spec.Config.InstanceUuid = newUUIDs()
		if bare.Spec.Location.Host == nil {
			bare.Spec.Location.Host = v.emptiestHost(ctx, bare.Spec.Location.Pool)
		}
		started = source.CloneVMTask(ctx, &bare)
	})
	if fault := started.Fault(); fault != nil {
		return nil, fault.VimFault().(types.BaseMethodFault)
	}
	result, fault := v.await(ctx, started.(*methods.CloneVM_TaskBody).Res.Returnval)
	if fault != nil {
		return nil, fault
	}
	ref := result.(types.ManagedObjectReference)
	vm, ok := v.registry.Get(ref).(*simulator.VirtualMachine)
	if !ok {
		return nil, &types.ManagedObjectNotFound{Obj: ref}
	}

	asked.ExtraConfig, asked.Files = nil, nil
	for _, spec := range []types.VirtualMachineConfigSpec{inherited, asked} {
		if fault := v.reconfigure(ctx, vm, spec); fault != nil {
			return nil, fault
		}
	}
	networks := v.networksAround(vm)
	ctx.WithLock(vm, func() {
		renewMACs(vm)
		link(vm, shared)
		loseNetworks(vm, networks)
		switch {
		case request.Spec.Template:
			vm.MarkAsTemplate(&types.MarkAsTemplate{This: ref})
		case request.Spec.PowerOn:
			started = vm.PowerOnVMTask(ctx, &types.PowerOnVM_Task{This: ref})
		}
	})
	if powerOn, ok := started.(*methods.PowerOnVM_TaskBody); ok {
		if _, fault := v.await(ctx, powerOn.Res.Returnval); fault != nil {
			return nil, fault
		}
	}
	return ref, nil
}

func (v *VCenter) reconfigure(ctx *simulator.Context, vm *simulator.VirtualMachine, spec types.VirtualMachineConfigSpec) types.BaseMethodFault {
	var started soap.HasFault
	ctx.WithLock(vm, func() {
		v.correctReconfigure(vm, &spec)
		started = vm.ReconfigVMTask(ctx, &types.ReconfigVM_Task{This: vm.Self, Spec: spec})
	})
	_, fault := v.await(ctx, started.(*methods.ReconfigVM_TaskBody).Res.Returnval)
	return fault
}

func renewMACs(vm *simulator.VirtualMachine) {
	for _, device := range vm.Config.Hardware.Device {
		if nic, ok := device.(types.BaseVirtualEthernetCard); ok {
			if card := nic.GetVirtualEthernetCard(); card.AddressType != string(types.VirtualEthernetCardMacTypeManual) {
				assignMAC(card)
			}
		}
	}
	vm.Guest.Net = nil // only Tools reports cards
}

// sharedDisks returns the disks that a clone is to build on. Only what lies under a snapshot can be shared, so a
// linked clone of a source that has none is a full clone.
func sharedDisks(source *simulator.VirtualMachine, spec types.VirtualMachineCloneSpec) (disks []types.VirtualDiskFlatVer2BackingInfo) {
	switch types.VirtualMachineRelocateDiskMoveOptions(spec.Location.DiskMoveType) {
	case types.VirtualMachineRelocateDiskMoveOptionsCreateNewChildDiskBacking,
		types.VirtualMachineRelocateDiskMoveOptionsMoveAllDiskBackingsAndAllowSharing,
		types.VirtualMachineRelocateDiskMoveOptionsMoveChildMostDiskBacking:
		if source.Snapshot != nil {
			for _, backing := range diskBackings(source) {
				disks = append(disks, *backing)
			}
		}
	}
	return disks
}

func link(vm *simulator.VirtualMachine, parents []types.VirtualDiskFlatVer2BackingInfo) {
	disks := diskBackings(vm)
	for i := range min(len(disks), len(parents)) {
		disks[i].Parent = &parents[i]
	}
}

func diskBackings(vm *simulator.VirtualMachine) (backings []*types.VirtualDiskFlatVer2BackingInfo) {
	for _, device := range vm.Config.Hardware.Device {
		if backing, ok := device.GetVirtualDevice().Backing.(*types.VirtualDiskFlatVer2BackingInfo); ok {
			backings = append(backings, backing)
		}
	}
	return backings
}

// networksAround returns the networks of a VM's host.
func (v *VCenter) networksAround(vm *simulator.VirtualMachine) (networks []types.ManagedObjectReference) {
	var host *simulator.HostSystem
	v.context().WithLock(vm, func() { host = v.registry.Get(*vm.Runtime.Host).(*simulator.HostSystem) })
	v.context().WithLock(host, func() { networks = slices.Clone(host.Network) })
	return networks
}

// loseNetworks leaves an adapter only the name of a standard port group that its host lacks.
func loseNetworks(vm *simulator.VirtualMachine, present []types.ManagedObjectReference) {
	for _, device := range vm.Config.Hardware.Device {
		backing, standard := device.GetVirtualDevice().Backing.(*types.VirtualEthernetCardNetworkBackingInfo)
		if standard && backing.Network != nil && !slices.Contains(present, *backing.Network) {
			backing.Network = nil
		}
	}
}

// emptiestHost stands in for DRS. The simulator would put every clone beside its template.
func (v *VCenter) emptiestHost(ctx *simulator.Context, pool *types.ManagedObjectReference) *types.ManagedObjectReference {
	owner := v.registry.Get(*cmp.Or(pool, new(v.inventory.pool.Reference()))).(*simulator.ResourcePool).Owner
	load := func(ref types.ManagedObjectReference) (n int) {
		host := v.registry.Get(ref).(*simulator.HostSystem)
		ctx.WithLock(host, func() { n = len(host.Vm) })
		return n
	}
	host := slices.MinFunc(v.registry.Get(owner).(*simulator.ClusterComputeResource).Host, func(a, b types.ManagedObjectReference) int { return load(a) - load(b) })
	return &host
}

// mergeOptions lays changes over base. An empty value removes its key.
func mergeOptions(base, changes []types.BaseOptionValue) []types.BaseOptionValue {
	values := options(base)
	maps.Copy(values, options(changes))
	var merged []types.BaseOptionValue
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if values[key] != "" {
			merged = append(merged, &types.OptionValue{Key: key, Value: values[key]})
		}
	}
	return merged
}
