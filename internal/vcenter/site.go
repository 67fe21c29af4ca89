package vcenter

import (
	"context"
	"fmt"
	"strings"

	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
)

// find returns nil, and records why, when there is no single match.
func (p *part) find(k kind, under *entity, setting, name string) *entity {
	return p.findFor(k, under, p.field(setting), name)
}

func (p *part) findFor(k kind, under *entity, field, name string) *entity {
	found, err := p.inventory.find(k, under, name)
	if err != nil {
		p.problems(p.strict).AddError(field, err)
	}
	return found
}

// locate finds the objects that the part names.
func (p *part) locate(ctx context.Context) error {
	place := p.pool.Placement
	if p.datacenter = p.find(datacenters, nil, "placement.datacenter", place.Datacenter); p.datacenter == nil {
		return nil
	}
	p.resourcePool = p.findResourcePool()
	p.datastore = p.findDatastore()
	p.networks = []*entity{p.find(networks, p.datacenter, "network.name", p.pool.Network.Name)}
	for i, extra := range p.pool.ExtraNetworks {
		network := p.findFor(networks, p.datacenter, p.networkField(i+1), extra.Name)
		p.networks, p.site.ExtraNetworkIDs = append(p.networks, network), append(p.site.ExtraNetworkIDs, network.id())
	}
	p.site.ResourcePoolID, p.site.DatastoreID, p.site.NetworkID = p.resourcePool.id(), p.datastore.id(), p.networks[0].id()
	return p.findFolder(ctx)
}

func (p *part) networkField(adapter int) string {
	if adapter == 0 {
		return p.field("network.name")
	}
	return fmt.Sprintf("%s.extraNetworks[%d].name", p.pool.Field, adapter-1)
}

func (p *part) findDatastore() *entity {
	name := p.pool.Placement.Datastore
	_, missing := p.inventory.find(datastores, p.datacenter, name)
	pod, _ := p.inventory.find(datastoreClusters, p.datacenter, name)
	if missing == nil || pod == nil || name == "" {
		return p.find(datastores, p.datacenter, "placement.datastore", name)
	}
	remedy := "name one of its datastores, of which this account sees none"
	var members []string
	for _, member := range p.inventory.list(datastores, pod) {
		members = append(members, p.inventory.spell(datastores, p.datacenter, member, member.name))
	}
	if len(members) > 0 {
		remedy = "name one of its datastores: " + strings.Join(members, ", ")
	}
	p.fail("placement.datastore", pod.path+" is a datastore cluster, and Slipway places VMs only on a datastore", remedy)
	return nil
}

func (p *part) findResourcePool() *entity {
	place, scope := p.pool.Placement, p.datacenter
	if place.Cluster != "" || place.ResourcePool == "" {
		if scope = p.find(computes, p.datacenter, "placement.cluster", place.Cluster); scope == nil {
			return nil
		}
	}
	name := place.ResourcePool
	if name == "" {
		name = scope.path + "/Resources"
	}
	return p.find(resourcePools, scope, "placement.resourcePool", name)
}

// topFolder is a datacenter's VM folder, or nil if the account cannot see it.
func (inv inventory) topFolder(ctx context.Context, client *vim25.Client, datacenter *entity) (*entity, error) {
	var found mo.Datacenter
	if err := property.DefaultCollector(client).RetrieveOne(ctx, datacenter.ref, []string{"vmFolder"}, &found); err != nil && !isDenied(err) {
		return nil, err
	}
	return inv.byID(found.VmFolder.Value), nil
}

func (p *part) findFolder(ctx context.Context) error {
	top, err := p.inventory.topFolder(ctx, p.client, p.datacenter)
	if err != nil {
		return err
	}
	if top == nil {
		p.fail("placement.folder", "this account cannot see the VM folders of "+p.datacenter.path, askAdministrator)
	}
	if p.folder = top; top == nil || p.pool.Placement.Folder == "" {
		return nil
	}
	p.folder = p.find(folders, top, "placement.folder", p.pool.Placement.Folder)
	// The plugin takes names as the API spells them.
	var names []string
	for folder := p.folder; folder != nil && folder != top; folder = folder.parent {
		names = append([]string{escape.Replace(folder.name)}, names...)
	}
	p.site.Folder = strings.Join(names, "/")
	return nil
}
