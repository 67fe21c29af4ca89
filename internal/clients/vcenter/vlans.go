package vcenter

import (
	"context"
	"maps"
	"slices"

	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25/types"
)

const portSettingsProperty = "config.defaultPortConfig"

// vlan is one layer 2 network, however many port groups lead to it.
type vlan struct {
	owner types.ManagedObjectReference
	id    int32
}

// addSameVLANs counts a port group as the cluster's own if it has the switch and the VLAN of one that is. Port
// groups without a VLAN, such as NSX's segments, cannot be compared.
func (c *addressScan) addSameVLANs(ctx context.Context, others map[string]bool) error {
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
	err := property.DefaultCollector(c.client).Retrieve(ctx, refs, []string{switchProperty, portSettingsProperty}, &groups)
	if isDenied(err) {
		return nil
	}
	if err != nil {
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
