package vcenter

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"

	"github.com/slipway/slipway/internal/machine"
)

// Look is a machine as people are told of it.
type Look struct {
	machine.VM
	// Deviations say how it differs from what it was made as.
	Deviations []string
}

// Look returns the VMs that carry the mark of a cluster by this name.
func (c *Client) Look(ctx context.Context, cluster string) (looks []Look, err error) {
	vms, err := c.Fleet(cluster, "").find(ctx, anyName, func(mark machine.Mark) bool { return mark.Cluster == cluster })
	if err != nil {
		return nil, err
	}
	err = c.do(ctx, func(ctx context.Context, client *vim25.Client) error {
		looks = nil
		for _, vm := range vms {
			var found mo.VirtualMachine
			if err := property.DefaultCollector(client).RetrieveOne(ctx, reference("VirtualMachine", vm.Ref), []string{"name", "summary.config"}, &found); err == nil {
				looks = append(looks, Look{vm, deviations(vm, found)})
			} else if !isGone(err) {
				return err
			}
		}
		return nil
	})
	return looks, err
}

func deviations(vm machine.VM, found mo.VirtualMachine) (list []string) {
	note := func(differs bool, text string) {
		if differs {
			list = append(list, text)
		}
	}
	cpus, memory := strconv.Itoa(int(found.Summary.Config.NumCpu)), strconv.Itoa(int(found.Summary.Config.MemorySizeMB))
	note(vm.Disconnected, "its host is not connected")
	note(!vm.PoweredOn, "it is powered off")
	note(found.Name != vm.Name.String(), fmt.Sprintf("it has been renamed to %q", found.Name))
	note(cpus != vm.Mark.Shape["cpus"], fmt.Sprintf("it has %s CPUs, and was made with %s", cpus, vm.Mark.Shape["cpus"]))
	note(memory != vm.Mark.Shape["memory"], fmt.Sprintf("it has %s MiB of memory, and was made with %s", memory, vm.Mark.Shape["memory"]))
	return list
}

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
