package vcenter

import (
	"context"
	"maps"
	"slices"

	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25/types"
)

const portSettingsProperty = "config.defaultPortConfig"

// vlan is one wire, however many port groups lead to it.
type vlan struct {
	owner types.ManagedObjectReference
	id    int32
}

// addSameVLANs counts those of some port groups as the cluster's own that have the switch and the VLAN of one that is.
// Without a VLAN nothing can be told: NSX's segments have none.
func (c *census) addSameVLANs(ctx context.Context, others map[string]bool) error {
	var refs []types.ManagedObjectReference
	for _, group := range c.inventory.list(networks, nil) {
		if group.ref.Type == portGroupType && (others[group.id()] || c.isOurs(group.ref)) {
			refs = append(refs, group.ref)
		}
	}
	if len(others) == 0 || len(refs) < 2 {
		return nil
	}
	var groups []types.ObjectContent
	if err := property.DefaultCollector(c.client).Retrieve(ctx, refs, []string{switchProperty, portSettingsProperty}, &groups); isDenied(err) {
		return nil
	} else if err != nil {
		return err
	}
	members := map[vlan][]string{}
	for _, group := range groups {
		tag, single := valueOf[types.VMwareDVSPortSetting](group, portSettingsProperty).Vlan.(*types.VmwareDistributedVirtualSwitchVlanIdSpec)
		if owner := valueOf[types.ManagedObjectReference](group, switchProperty); single && tag.VlanId != 0 && owner.Value != "" {
			members[vlan{owner, tag.VlanId}] = append(members[vlan{owner, tag.VlanId}], group.Obj.Value)
		}
	}
	own := maps.Clone(c.wanted)
	for _, ids := range members {
		for _, ours := range slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return own[id] == nil }) {
			for _, id := range ids {
				c.want(id, own[ours])
			}
		}
	}
	return nil
}
