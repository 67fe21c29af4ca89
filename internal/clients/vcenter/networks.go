package vcenter

import (
	"context"
	"fmt"
	"slices"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

const (
	portGroupType  = "DistributedVirtualPortgroup"
	uplinkProperty = "config.uplink"
	switchProperty = "config.distributedVirtualSwitch"

	removeAdapter = "remove the adapter from the image, since each VM gets its own"
)

// findSwitches checks the zone pool's distributed port groups. The plugin reads their switch to make an adapter.
func (p *zonePool) findSwitches(ctx context.Context) error {
	for i, network := range p.networks {
		if network == nil || network.ref.Type != portGroupType {
			continue
		}
		owner, uplink, err := p.readPortGroup(ctx, network)
		switch {
		case err != nil:
			return err
		case uplink:
			p.problems(p.strict).Add(p.networkField(i),
				network.name+" holds a switch's uplinks, and takes no VM", "name a port group for VMs")
		case owner == nil:
			p.problems(p.strict).Add(p.networkField(i), "this account cannot see the distributed switch of "+network.path,
				"give it Read-only on the switch; `slipway doctor` names that to an administrator")
		}
		p.need(owner)
	}
	return nil
}

// readPortGroup returns no owner if the account cannot read the switch.
func (p *preflight) readPortGroup(ctx context.Context, group *entity) (owner *entity, uplink bool, err error) {
	var found mo.DistributedVirtualPortgroup
	if err := property.DefaultCollector(p.client).RetrieveOne(ctx, group.ref, []string{switchProperty, uplinkProperty}, &found); err != nil {
		return nil, false, err
	}
	if ref := found.Config.DistributedVirtualSwitch; ref != nil {
		owner = p.inventory.byID(ref.Value)
	}
	return owner, isSet(found.Config.Uplink), nil
}

// checkAdapters checks the image's own network adapters. A clone starts with them, and the plugin reads each before it removes it.
func (p *zonePool) checkAdapters(ctx context.Context) (err error) {
	for _, backing := range p.image.adapters {
		var network *entity
		switch backing := backing.(type) {
		case *types.VirtualEthernetCardNetworkBackingInfo:
			network = p.findStandardNetwork(backing.DeviceName)
		case *types.VirtualEthernetCardOpaqueNetworkBackingInfo:
			network, err = p.findOpaqueNetwork(ctx, backing.OpaqueNetworkId)
		case *types.VirtualEthernetCardDistributedVirtualPortBackingInfo:
			network, err = p.findPortGroup(ctx, backing.Port)
		default:
			p.fail(p.pool.Image.Setting(), "has a network adapter that the vSphere plugin cannot read", removeAdapter)
		}
		if err != nil {
			return err
		}
		p.need(network, assignNetwork)
	}
	if len(p.image.Networks) > len(p.networks) {
		p.warn(fmt.Sprintf("%s: names the networks %q, which are more than the pool has; "+
			"vCenter chooses one for the rest, which the account may not be allowed",
			p.field(p.pool.Image.Setting()), p.image.Networks))
	}
	return nil
}

func (p *zonePool) lacksNetwork(name string) {
	p.fail(p.pool.Image.Setting(),
		fmt.Sprintf("has an adapter on the network %q, which is not in %s%s", name, p.datacenter.path, orHidden), removeAdapter)
}

// findStandardNetwork goes by the name, as the host of a clone does.
func (p *zonePool) findStandardNetwork(name string) *entity {
	for _, network := range p.inventory.list(networks, p.datacenter) {
		if network.ref.Type == "Network" && (network.name == name || network.name == unescape.Replace(name)) {
			p.keepHosts(p.field(p.pool.Image.Setting()),
				"has the network "+network.name+", on which the image has an adapter", removeAdapter, func(h host) bool {
					return slices.Contains(h.Network, network.ref)
				})
			return network
		}
	}
	p.lacksNetwork(name)
	return nil
}

func (p *zonePool) findOpaqueNetwork(ctx context.Context, id string) (*entity, error) {
	all, err := retrieveAll(ctx, p.client, []string{"OpaqueNetwork"}, []string{"summary"})
	if err != nil {
		return nil, err
	}
	for _, found := range all {
		if valueOf[types.OpaqueNetworkSummary](found, "summary").OpaqueNetworkId == id {
			return p.inventory.byID(found.Obj.Value), nil
		}
	}
	p.lacksNetwork(id)
	return nil, nil
}

// findPortGroup asks as the plugin does, which passes over a port group that is gone but not one that is hidden.
func (p *zonePool) findPortGroup(ctx context.Context, port types.DistributedVirtualSwitchPortConnection) (*entity, error) {
	answer, err := methods.DVSManagerLookupDvPortGroup(ctx, p.client, &types.DVSManagerLookupDvPortGroup{
		This: *p.client.ServiceContent.DvSwitchManager, SwitchUuid: port.SwitchUuid, PortgroupKey: port.PortgroupKey,
	})
	var group *entity
	switch {
	case fault.Is(err, &types.NotFound{}), err == nil && answer.Returnval == nil:
		return nil, nil
	case err == nil:
		group = p.inventory.byID(answer.Returnval.Value)
	case !isDenied(err):
		return nil, err
	}
	if group == nil {
		p.fail(p.pool.Image.Setting(), "has an adapter on the port group "+port.PortgroupKey+", which this account cannot see",
			removeAdapter+", or "+askAdministrator)
		return nil, nil
	}
	owner, _, err := p.readPortGroup(ctx, group)
	p.need(owner)
	return group, err
}
