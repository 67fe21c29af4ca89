package vsphere

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"
)

// cards lists the network cards by slot, since the simulator moves an edited device to the end of its list.
func cards(devices object.VirtualDeviceList) object.VirtualDeviceList {
	found := devices.SelectByType((*types.VirtualEthernetCard)(nil))
	slices.SortStableFunc(found, func(a, b types.BaseVirtualDevice) int {
		return cmp.Compare(orZero(a.GetVirtualDevice().UnitNumber), orZero(b.GetVirtualDevice().UnitNumber))
	})
	return found
}

func readNICs(devices object.VirtualDeviceList, declared []nic) []nic {
	nics := []nic{}
	for i, device := range cards(devices) {
		card := device.(types.BaseVirtualEthernetCard).GetVirtualEthernetCard()
		n := nic{AdapterType: "unknown", MACAddress: card.MacAddress, StaticMAC: card.AddressType == string(types.VirtualEthernetCardMacTypeManual)}
		switch device.(type) {
		case *types.VirtualVmxnet3:
			n.AdapterType = "vmxnet3"
		case *types.VirtualE1000:
			n.AdapterType = "e1000"
		case *types.VirtualE1000e:
			n.AdapterType = "e1000e"
		}
		switch backing := card.Backing.(type) {
		case *types.VirtualEthernetCardNetworkBackingInfo:
			n.NetworkID = orZero(backing.Network).Value
		case *types.VirtualEthernetCardDistributedVirtualPortBackingInfo:
			n.NetworkID = backing.Port.PortgroupKey
		}
		if i < len(declared) {
			n.OVFMapping = declared[i].OVFMapping
		}
		nics = append(nics, n)
	}
	return nics
}

func (v vcenter) setNICs(ctx context.Context, e *edit, from, to []nic) error {
	if slices.Equal(from, to) {
		return nil
	}
	live := cards(e.devices)
	if len(live) < len(from) {
		return errors.New("a network interface is no longer attached")
	}
	kept := func(i int) bool { return i < len(from) && i < len(to) && from[i].AdapterType == to[i].AdapterType }
	for i := range from {
		if !kept(i) {
			e.remove(live[i])
			e.reboots = e.reboots || !e.hotPlug
		}
	}
	for i, n := range to {
		if kept(i) && from[i].NetworkID == n.NetworkID {
			continue
		}
		backing, err := v.networkBacking(ctx, n.NetworkID)
		if err != nil {
			return err
		}
		if kept(i) {
			live[i].GetVirtualDevice().Backing = backing
			e.modify(live[i])
			continue
		}
		card, err := e.devices.CreateEthernetCard(n.AdapterType, backing)
		if err != nil {
			return err
		}
		if n.StaticMAC {
			settings := card.(types.BaseVirtualEthernetCard).GetVirtualEthernetCard()
			settings.AddressType, settings.MacAddress = string(types.VirtualEthernetCardMacTypeManual), n.MACAddress
		}
		e.add(card)
	}
	return nil
}
