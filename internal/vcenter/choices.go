package vcenter

import (
	"context"
	"slices"

	"github.com/vmware/govmomi/vim25"
)

// Choices are the names that a stack file can give.
type Choices struct {
	Standalone bool
	// The others are those of the datacenter that was asked about.
	Datacenters, Clusters, Datastores, Networks, Templates []string
}

// Choices lists what there is. An object whose name is ambiguous is given by its ID. An empty datacenter is the only one.
func (c *Client) Choices(ctx context.Context, datacenter string) (choices Choices, err error) {
	err = c.do(ctx, func(ctx context.Context, client *vim25.Client) error {
		inv, err := readInventory(ctx, client)
		if err != nil {
			return err
		}
		names := func(k kind, under *entity, keep func(*entity) bool) (list []string) {
			for _, e := range inv.list(k, under) {
				name := e.name
				if _, err := inv.find(k, under, name); err != nil {
					name = e.id()
				}
				if keep == nil || keep(e) {
					list = append(list, name)
				}
			}
			return list
		}
		choices = Choices{Standalone: !client.IsVC(), Datacenters: names(datacenters, nil, nil)}
		scope, unclear := inv.find(datacenters, nil, datacenter)
		if unclear != nil {
			return nil
		}
		vms, err := retrieveAll(ctx, client, templates.types, []string{"config.template"})
		var marked []string
		for _, vm := range vms {
			if valueOf[bool](vm, "config.template") {
				marked = append(marked, vm.Obj.Value)
			}
		}
		choices.Clusters, choices.Datastores, choices.Networks = names(computes, scope, nil), names(datastores, scope, nil), names(networks, scope, nil)
		choices.Templates = names(templates, scope, func(e *entity) bool { return slices.Contains(marked, e.id()) })
		return err
	})
	return choices, err
}
