package vcenter

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"

	"github.com/slipway/slipway/internal/plan/machine"
)

// find returns nil, and records why, when there is no single match.
func (p *zonePool) find(k kind, under *entity, setting, name string) *entity {
	return p.findFor(k, under, p.field(setting), name)
}

func (p *zonePool) findFor(k kind, under *entity, field, name string) *entity {
	found, err := p.inventory.find(k, under, name)
	if err != nil {
		p.problems(p.strict).AddError(field, err)
	}
	return found
}

// findOnHosts chooses, among objects with the same name, the one that the zone pool's hosts have.
func (p *zonePool) findOnHosts(ctx context.Context, k kind, field, name string) (*entity, error) {
	matches := p.inventory.matches(k, p.datacenter, name)
	owner := p.resourcePool.above(computes)
	if len(matches) > 1 && owner != nil && name != "" {
		compute, err := p.readCompute(ctx, owner)
		if err != nil {
			return nil, err
		}
		matches = slices.DeleteFunc(matches, func(e *entity) bool {
			return !slices.ContainsFunc(compute.hosts, func(h host) bool {
				return slices.Contains(h.Network, e.ref) || slices.Contains(h.Datastore, e.ref)
			})
		})
	}
	if len(matches) == 1 {
		return matches[0], nil
	}
	return p.findFor(k, p.datacenter, field, name), nil
}

// locate finds the objects that the zone pool names.
func (p *zonePool) locate(ctx context.Context) (err error) {
	place := p.pool.Placement
	p.datacenter = p.find(datacenters, nil, "placement.datacenter", place.Datacenter)
	if p.datacenter == nil {
		return nil
	}
	p.resourcePool = p.findResourcePool()
	p.networks = make([]*entity, 1+len(p.pool.ExtraNetworks))
	p.datastore, err = p.findDatastore(ctx)
	if err != nil {
		return err
	}
	spelling := machine.ObjectNamesOf(p.pool)
	for i := range p.networks {
		p.networks[i], err = p.findOnHosts(ctx, networks, p.networkField(i), spelling[machine.NetworkKey(i)])
		if err != nil {
			return err
		}
	}
	for _, network := range p.networks[1:] {
		p.site.ExtraNetworkIDs = append(p.site.ExtraNetworkIDs, network.id())
	}
	p.site.ResourcePoolID = p.resourcePool.id()
	p.site.DatastoreID = p.datastore.id()
	p.site.NetworkID = p.networks[0].id()
	return p.findFolder(ctx)
}

func (p *zonePool) networkField(adapter int) string {
	if adapter == 0 {
		return p.field("network.name")
	}
	return fmt.Sprintf("%s.extraNetworks[%d].name", p.pool.Field, adapter-1)
}

func (p *zonePool) findDatastore(ctx context.Context) (*entity, error) {
	name := p.pool.Placement.Datastore
	_, missing := p.inventory.find(datastores, p.datacenter, name)
	pod, _ := p.inventory.find(datastoreClusters, p.datacenter, name)
	if missing == nil || pod == nil || name == "" {
		return p.findOnHosts(ctx, datastores, p.field("placement.datastore"), name)
	}
	remedy := "name one of its datastores, of which this account sees none"
	var members []string
	for _, member := range p.inventory.list(datastores, pod) {
		members = append(members, p.inventory.uniqueName(datastores, p.datacenter, member, member.name))
	}
	if len(members) > 0 {
		remedy = "name one of its datastores: " + strings.Join(members, ", ")
	}
	p.fail("placement.datastore", pod.path+" is a datastore cluster, and Slipway places VMs only on a datastore", remedy)
	return nil, nil
}

func (p *zonePool) findResourcePool() *entity {
	place := p.pool.Placement
	scope := p.datacenter
	if place.Cluster != "" || place.ResourcePool == "" {
		scope = p.find(computes, p.datacenter, "placement.cluster", place.Cluster)
		if scope == nil {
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

func (p *zonePool) findFolder(ctx context.Context) error {
	top, err := p.inventory.topFolder(ctx, p.client, p.datacenter)
	if err != nil {
		return err
	}
	if top == nil {
		p.fail("placement.folder", "this account cannot see the VM folders of "+p.datacenter.path, askAdministrator)
	}
	p.folder = top
	if top != nil && p.pool.Placement.Folder != "" {
		p.folder = p.find(folders, top, "placement.folder", p.pool.Placement.Folder)
	}
	// The plugin takes names as the API spells them.
	var names []string
	for folder := p.folder; folder != nil && folder != top; folder = folder.parent {
		names = append([]string{escape.Replace(folder.name)}, names...)
	}
	p.site.Folder = strings.Join(names, "/")
	p.site.FolderID = p.folder.id()
	return nil
}
