package vcenter

import (
	"cmp"
	"context"
	"log"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/tests/lab/internal/site"
)

// machine is what the lab knows of a VM beyond the simulator's record.
type machine struct {
	hardware     Hardware
	guest        Guest // nil while off
	boots        int
	shuttingDown bool
	hidden       map[string]string // guestinfo that the API cannot see
	lagging      []unseen          // oldest first
	volatile     map[string]bool   // the guestinfo keys that have been written since the power came on
}

func (v *VCenter) withMachine(ref types.ManagedObjectReference, f func(*machine)) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.machines[ref] == nil {
		v.machines[ref] = &machine{hidden: map[string]string{}, volatile: map[string]bool{}}
	}
	f(v.machines[ref])
}

func (v *VCenter) guestOf(ref types.ManagedObjectReference) (guest Guest) {
	v.withMachine(ref, func(m *machine) { guest = m.guest })
	return guest
}

func (v *VCenter) shuttingDown(ref types.ManagedObjectReference) (yes bool) {
	v.withMachine(ref, func(m *machine) { yes = m.shuttingDown })
	return yes
}

func isRunning(vm *mo.VirtualMachine) bool {
	return vm.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOn
}

// observer follows the simulator's changes, so it sees them whichever method made them.
type observer struct{ v *VCenter }

func (observer) Reference() types.ManagedObjectReference {
	return types.ManagedObjectReference{Type: "Observer", Value: "lab"}
}

func (o observer) PutObject(_ *simulator.Context, added mo.Reference) {
	o.v.feeds.touch(added.Reference())
}

func (o observer) UpdateObject(ctx *simulator.Context, changed mo.Reference, changes []types.PropertyChange) {
	vm, ok := changed.(*mo.VirtualMachine)
	if !ok {
		return
	}
	o.v.feeds.touch(vm.Self)
	for _, change := range changes {
		if option, ok := change.Val.(*types.OptionValue); ok && option != nil {
			o.v.noteWrite(vm, option)
		}
		switch {
		case change.Name != "runtime.powerState":
		case isRunning(vm):
			o.v.boot(vm)
		default:
			o.v.halt(ctx, vm)
			o.v.dropVolatile(ctx, vm)
		}
	}
}

func (o observer) RemoveObject(_ *simulator.Context, ref types.ManagedObjectReference) {
	v := o.v
	v.feeds.touch(ref)
	v.mu.Lock()
	m := v.machines[ref]
	delete(v.machines, ref)
	v.mu.Unlock()
	if m != nil && m.boots > 0 {
		v.hypervisor.Erase(m.hardware)
	}
}

// boot starts the guest of a locked VM. One that cannot start powers its VM off again.
func (v *VCenter) boot(vm *mo.VirtualMachine) {
	// The simulator drops this when it creates a VM, and vSphere never leaves it empty.
	vm.Config.SwapPlacement = cmp.Or(vm.Config.SwapPlacement, string(types.VirtualMachineConfigInfoSwapPlacementTypeInherit))
	hardware := Hardware{Name: vm.Name, UUID: vm.Config.Uuid, Template: v.imageOf(vm), Adapters: v.adapters(vm)}
	if card := firstCard(vm); card != nil {
		hardware.MAC = card.MacAddress
	}
	guest, err := v.hypervisor.Start(hardware, Guestinfo{v: v, ref: vm.Self})
	v.withMachine(vm.Self, func(m *machine) {
		m.hardware, m.guest, m.shuttingDown = hardware, guest, false
		m.boots++
	})
	if err != nil {
		log.Printf("%s cannot boot: %v", vm.Name, err)
		go v.react(func() { v.powerOff(vm.Self) })
		return
	}
	go v.follow(vm.Self, guest)
}

// halt kills the guest of a locked VM.
func (v *VCenter) halt(ctx *simulator.Context, vm *mo.VirtualMachine) {
	var guest Guest
	v.withMachine(vm.Self, func(m *machine) { guest, m.guest, m.shuttingDown = m.guest, nil, false })
	if guest != nil {
		guest.Kill()
	}
	ctx.Update(vm, toolsStopped())
}

// follow reports on a guest until it stops, then does what it asked of its VM.
func (v *VCenter) follow(ref types.ManagedObjectReference, guest Guest) {
	v.runTools(ref, guest)
	v.react(func() { v.guestStopped(ref, guest) })
}

// react changes a VM on its guest's behalf, unless the simulator has been closed.
func (v *VCenter) react(change func()) {
	v.reactions.RLock()
	defer v.reactions.RUnlock()
	if !v.closed {
		change()
	}
}

func (v *VCenter) guestStopped(ref types.ManagedObjectReference, guest Guest) {
	var off bool
	v.withVM(ref, func(ctx *simulator.Context, vm *simulator.VirtualMachine) {
		switch {
		case v.guestOf(ref) != guest: // it was killed
		case guest.Rebooting():
			v.halt(ctx, &vm.VirtualMachine)
			v.boot(&vm.VirtualMachine)
		default:
			off = true
		}
	})
	if off {
		v.powerOff(ref)
	}
}

func (v *VCenter) powerOff(ref types.ManagedObjectReference) {
	ctx := context.Background()
	if err := v.finish(ctx)(object.NewVirtualMachine(v.client, ref).PowerOff(ctx)); err != nil {
		log.Printf("power off %s: %v", ref.Value, err)
	}
}

// ShutdownGuest asks the operating system, where the simulator would only change the power state.
func (o *overrides) ShutdownGuest(request *types.ShutdownGuest) soap.HasFault {
	fault := o.v.askGuest(request.This, func(guest Guest) error {
		if err := guest.Shutdown(); err != nil {
			return err
		}
		o.v.withMachine(request.This, func(m *machine) { m.shuttingDown = true })
		return nil
	})
	if fault != nil {
		return &methods.ShutdownGuestBody{Fault_: fault}
	}
	return &methods.ShutdownGuestBody{Res: new(types.ShutdownGuestResponse)}
}

// RebootGuest asks the operating system, where the simulator would do nothing.
func (o *overrides) RebootGuest(request *types.RebootGuest) soap.HasFault {
	if fault := o.v.askGuest(request.This, Guest.Reboot); fault != nil {
		return &methods.RebootGuestBody{Fault_: fault}
	}
	return &methods.RebootGuestBody{Res: new(types.RebootGuestResponse)}
}

func (v *VCenter) askGuest(ref types.ManagedObjectReference, ask func(Guest) error) *soap.Fault {
	fault := simulator.Fault("", &types.ManagedObjectNotFound{Obj: ref})
	v.withVM(ref, func(_ *simulator.Context, vm *simulator.VirtualMachine) {
		switch guest := v.guestOf(ref); {
		case guest == nil:
			fault = simulator.Fault("", &types.InvalidPowerState{
				RequestedState: types.VirtualMachinePowerStatePoweredOn,
				ExistingState:  vm.Runtime.PowerState,
			})
		case vm.Guest.ToolsRunningStatus != toolsRunning || ask(guest) != nil:
			fault = simulator.Fault("", new(types.ToolsUnavailable))
		default:
			fault = nil
		}
	})
	return fault
}

func firstCard(vm *mo.VirtualMachine) *types.VirtualEthernetCard {
	for _, device := range vm.Config.Hardware.Device {
		if card, ok := device.(types.BaseVirtualEthernetCard); ok {
			return card.GetVirtualEthernetCard()
		}
	}
	return nil
}

func (v *VCenter) adapters(vm *mo.VirtualMachine) (adapters []Adapter) {
	for _, device := range vm.Config.Hardware.Device {
		nic, ok := device.(types.BaseVirtualEthernetCard)
		if !ok {
			continue
		}
		// A standalone host has only this one.
		adapter := Adapter{MAC: nic.GetVirtualEthernetCard().MacAddress, Network: site.Network}
		if port, ok := device.GetVirtualDevice().Backing.(*types.VirtualEthernetCardDistributedVirtualPortBackingInfo); ok {
			group := types.ManagedObjectReference{Type: "DistributedVirtualPortgroup", Value: port.Port.PortgroupKey}
			adapter.Network = v.registry.Get(group).(*simulator.DistributedVirtualPortgroup).Name
		}
		adapters = append(adapters, adapter)
	}
	return adapters
}
