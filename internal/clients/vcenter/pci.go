package vcenter

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/plan/machine"
)

// device is a PCI device that a host can pass through.
type device struct {
	address, model string
	// holders are the VMs that have it, running or not. The name is zero for a VM that is not the cluster's.
	holders []machine.Name
}

// claimDevices reserves one device of each model for a new VM, or none if the host has too few.
func (s *hostChooser) claimDevices(ctx context.Context, h host, models []string, newVM NewVM) (addresses []string, enough bool, err error) {
	if len(models) == 0 {
		return nil, true, nil
	}
	devices, err := s.devicesOf(ctx, h)
	if err != nil {
		return nil, false, err
	}
	var taken []*device
	for _, model := range models {
		i := slices.IndexFunc(devices, func(d *device) bool {
			return strings.EqualFold(d.model, model) && !slices.Contains(taken, d) &&
				!slices.ContainsFunc(d.holders, func(holder machine.Name) bool { return !s.goesBefore(holder, newVM) })
		})
		if i < 0 {
			return nil, false, nil
		}
		taken = append(taken, devices[i])
	}
	for _, d := range taken {
		d.holders = []machine.Name{newVM.Name}
		addresses = append(addresses, d.address)
	}
	return addresses, true, nil
}

// goesBefore tells whether a VM is destroyed before a new one is made.
func (s *hostChooser) goesBefore(vm machine.Name, newVM NewVM) bool {
	if slices.Contains(newVM.Clear, vm.String()) {
		return true
	}
	return slices.ContainsFunc(s.NewVMs, func(earlier NewVM) bool {
		return earlier.Name.Pool == newVM.Name.Pool && slices.Contains(newVM.After, earlier.Name.Index) &&
			(vm.Slot == earlier.Name.Slot && vm != earlier.Name || s.goesBefore(vm, earlier))
	})
}

func (s *hostChooser) devicesOf(ctx context.Context, h host) ([]*device, error) {
	if known, ok := s.devices[h.Self.Value]; ok {
		return known, nil
	}
	collector := property.DefaultCollector(s.client)
	var found host
	if err := collector.RetrieveOne(ctx, h.Self, []string{"hardware.pciDevice", "config.pciPassthruInfo", "vm"}, &found); err != nil {
		return nil, err
	}
	var vms []mo.VirtualMachine
	if len(found.Vm) > 0 {
		if err := collector.Retrieve(ctx, found.Vm, []string{"config.hardware.device"}, &vms); isGone(err) {
			return nil, errTryAgain
		} else if err != nil {
			return nil, err
		}
	}
	holders := map[string][]machine.Name{}
	for _, vm := range vms {
		for _, address := range passedThrough(vm.Config) {
			holders[address] = append(holders[address], s.nameOf(vm.Self))
		}
	}
	var devices []*device
	if found.Hardware != nil && found.Config != nil {
		for _, d := range found.Hardware.PciDevice {
			if slices.ContainsFunc(found.Config.PciPassthruInfo, func(info types.BaseHostPciPassthruInfo) bool {
				return info.GetHostPciPassthruInfo().Id == d.Id && info.GetHostPciPassthruInfo().PassthruActive
			}) {
				devices = append(devices, &device{d.Id, fmt.Sprintf("%04x:%04x", uint16(d.VendorId), uint16(d.DeviceId)), holders[d.Id]})
			}
		}
	}
	s.devices[h.Self.Value] = devices
	return devices, nil
}

func passedThrough(config *types.VirtualMachineConfigInfo) (addresses []string) {
	if config == nil {
		return nil
	}
	for _, d := range config.Hardware.Device {
		switch backing := d.GetVirtualDevice().Backing.(type) {
		case *types.VirtualPCIPassthroughDeviceBackingInfo:
			addresses = append(addresses, backing.Id)
		case *types.VirtualPCIPassthroughDynamicBackingInfo:
			addresses = append(addresses, backing.AssignedId)
		}
	}
	return addresses
}
