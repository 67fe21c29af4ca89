package vcenter

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/plan/machine"
)

func toMachineVM(found mo.VirtualMachine, vmRef VMRef) (vm machine.VM, ours bool, err error) {
	if found.Config == nil {
		return vm, false, fmt.Errorf("vCenter has no configuration for the VM %s; if it is still being cloned, try again", found.Name)
	}
	vm = machine.VM{
		Name: vmRef.Name, Ref: found.Self.Value, Mark: vmRef.Mark, Revision: vmRef.revision,
		UUID: strings.ToLower(found.Config.Uuid), GuestID: found.Config.GuestId,
		PoweredOn:      found.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOn,
		Disconnected:   found.Runtime.ConnectionState != types.VirtualMachineConnectionStateConnected,
		GuestAddresses: guestAddresses(found.Guest),
		Guestinfo:      map[string]string{},
	}
	for _, option := range found.Config.ExtraConfig {
		key := option.GetOptionValue().Key
		value, _ := option.GetOptionValue().Value.(string)
		if strings.HasPrefix(key, "guestinfo.") {
			vm.Guestinfo[key] = value
		} else if strings.EqualFold(key, machine.TakeBackKey) {
			vm.TakenBack = value != "" && strings.EqualFold(strings.TrimSpace(value), found.Config.InstanceUuid)
		} else if key == machine.PowerKey && value != "" {
			if err := json.Unmarshal([]byte(value), &vm.Power); err != nil {
				return vm, false, fmt.Errorf("the key %s of the VM %s is damaged: %w", key, found.Name, err)
			}
		} else if key == machine.StatusKey && value != "" {
			if err := json.Unmarshal([]byte(value), &vm.Status); err != nil {
				return vm, false, fmt.Errorf("the key %s of the VM %s is damaged: %w", key, found.Name, err)
			}
		}
	}
	if vm.Power.ClusterID != vm.Mark.ClusterID {
		vm.Power = machine.Power{}
	}
	vm.Ownership, err = ownershipOf(found.Config, vm)
	if err != nil {
		return vm, false, err
	}
	name := vm.Name.String()
	instance := found.Config.InstanceUuid
	if vm.TakenBack {
		vm.Status.InstanceUUID = instance
	}
	ours = !found.Config.Template && (found.Name == name || vm.Status.InstanceUUID == instance)
	if vm.Mark.ClusterID == "" {
		// The plugin marks a clone before it powers it on.
		ours = ours && !vm.PoweredOn
	}
	if vm.Status.Name != name {
		// The VM has no status yet, or has inherited one from a template that once was a machine.
		vm.Status = machine.Status{Name: name, InstanceUUID: instance}
	}
	return vm, ours, nil
}

func guestAddresses(info *types.GuestInfo) []netip.Addr {
	if info == nil {
		return nil
	}
	// Interfaces that the guest made itself belong to no virtual device, and Tools lists the rest in any order.
	nics := slices.DeleteFunc(slices.Clone(info.Net), func(nic types.GuestNicInfo) bool { return nic.DeviceConfigId <= 0 })
	if len(nics) == 0 {
		return nil
	}
	first := slices.MinFunc(nics, func(a, b types.GuestNicInfo) int { return cmp.Compare(a.DeviceConfigId, b.DeviceConfigId) })
	var addresses []netip.Addr
	for _, text := range first.IpAddress {
		if address, err := netip.ParseAddr(text); err == nil && address.Is4() && address.IsGlobalUnicast() {
			addresses = append(addresses, address)
		}
	}
	return addresses
}
