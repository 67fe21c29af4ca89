package vcenter

import (
	"context"
	"strings"

	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"

	"github.com/slipway/slipway/internal/machine"
	"github.com/slipway/slipway/internal/spec"
)

// Resolve finds each pool's site, and reports all that is missing, ambiguous or unfit.
func (c *Client) Resolve(ctx context.Context, cluster spec.Cluster, pools []spec.Pool) (sites map[string]machine.Site, problems spec.Problems, err error) {
	if len(pools) == 0 {
		return nil, nil, nil
	}
	err = c.do(ctx, func(ctx context.Context, client *vim25.Client) error {
		sites, problems = map[string]machine.Site{}, nil
		if !client.IsVC() {
			problems.Add(spec.ServerField, "this is an ESXi host, which cannot clone a template", "name the vCenter that manages it")
			return nil
		}
		inv, err := readInventory(ctx, client)
		if err != nil {
			return err
		}
		for _, pool := range pools {
			r := resolver{client: client, inventory: inv, cluster: cluster, pool: pool, problems: &problems}
			if sites[pool.Name], err = r.site(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	return sites, problems, err
}

type resolver struct {
	client    *vim25.Client
	inventory inventory
	cluster   spec.Cluster
	pool      spec.Pool
	problems  *spec.Problems
}

// field names the pool's own setting only where it has one, so that a shared mistake is reported once.
func (r resolver) field(name, value, inherited string) string {
	if value == inherited {
		return name
	}
	return r.pool.Field + "." + name
}

// find returns nil, and records why, when there is no single match.
func (r resolver) find(k kind, under *entity, field, value, inherited string) *entity {
	found, err := r.inventory.find(k, under, value)
	if err != nil {
		r.problems.AddError(r.field(field, value, inherited), err)
	}
	return found
}

func (r resolver) site(ctx context.Context) (site machine.Site, err error) {
	own, shared := r.pool.Placement, r.cluster.Placement
	datacenter := r.find(datacenters, nil, "placement.datacenter", own.Datacenter, shared.Datacenter)
	if datacenter == nil {
		return site, nil
	}
	if pool := r.resourcePool(datacenter); pool != nil {
		site.ResourcePoolID = pool.ref.Value
	}
	if datastore := r.find(datastores, datacenter, "placement.datastore", own.Datastore, shared.Datastore); datastore != nil {
		site.DatastoreID = datastore.ref.Value
	}
	if network := r.find(networks, datacenter, "network.name", r.pool.Network.Name, r.cluster.Network.Name); network != nil {
		site.NetworkID = network.ref.Value
	}
	if site.Folder, err = r.folder(ctx, datacenter); err != nil {
		return site, err
	}

	// Only a full path reaches into another datacenter.
	name, scope := r.pool.Image.Template, datacenter
	if strings.HasPrefix(name, "/") {
		scope = nil
	}
	if template := r.find(templates, scope, "image.template", name, r.cluster.Image.Template); template != nil {
		site.Template, err = r.template(ctx, template)
	}
	return site, err
}

func (r resolver) resourcePool(datacenter *entity) *entity {
	own, shared := r.pool.Placement, r.cluster.Placement
	scope := datacenter
	if own.Cluster != "" || own.ResourcePool == "" {
		if scope = r.find(computes, datacenter, "placement.cluster", own.Cluster, shared.Cluster); scope == nil {
			return nil
		}
	}
	name := own.ResourcePool
	if name == "" {
		name = scope.path + "/Resources"
	}
	found, err := r.inventory.find(resourcePools, scope, name)
	if err != nil {
		r.problems.AddError(r.field("placement.resourcePool", own.ResourcePool, shared.ResourcePool), err)
	}
	return found
}

func (r resolver) folder(ctx context.Context, datacenter *entity) (string, error) {
	if r.pool.Placement.Folder == "" {
		return "", nil
	}
	var found mo.Datacenter
	if err := property.DefaultCollector(r.client).RetrieveOne(ctx, datacenter.ref, []string{"vmFolder"}, &found); err != nil {
		return "", err
	}
	top, err := r.inventory.find(folders, datacenter, found.VmFolder.String())
	if err != nil {
		return "", err
	}
	folder := r.find(folders, top, "placement.folder", r.pool.Placement.Folder, r.cluster.Placement.Folder)
	if folder == nil {
		return "", nil
	}
	// The plugin takes names as the API spells them.
	var names []string
	for ; folder != top; folder = folder.parent {
		names = append([]string{escape.Replace(folder.name)}, names...)
	}
	return strings.Join(names, "/"), nil
}
