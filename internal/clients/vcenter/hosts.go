package vcenter

import (
	"context"
	"fmt"
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

type host = mo.HostSystem

// compute is a cluster of hosts, or one host.
type compute struct {
	*entity
	drs
	// hosts are those that the account can see.
	hosts []host
	// hardware is the highest virtual hardware version that they run, or zero if they do not say.
	hardware int
}

var hostProperties = []string{
	"name", "datastore", "network", "runtime.connectionState", "runtime.inMaintenanceMode", "summary.quickStats", "summary.hardware",
	"summary.managementServerIp",
}

func (p *preflight) readCompute(ctx context.Context, owner *entity) (*compute, error) {
	if known := p.computes[owner]; known != nil {
		return known, nil
	}
	found := &compute{entity: owner}
	collector := property.DefaultCollector(p.client)
	var refs []types.ManagedObjectReference
	for _, host := range p.inventory.list(hostSystems, owner) {
		refs = append(refs, host.ref)
	}
	var err error
	found.drs, err = readDRS(ctx, p.client, owner.ref)
	if err != nil || len(refs) == 0 {
		return found, err
	}
	if err := collector.Retrieve(ctx, refs, hostProperties, &found.hosts); err != nil {
		return nil, err
	}
	browser, err := object.NewComputeResource(p.client, owner.ref).EnvironmentBrowser(ctx)
	if err != nil {
		return nil, err
	}
	options, err := browser.QueryConfigOptionDescriptor(ctx)
	for _, option := range options {
		if len(option.Host) > 0 {
			found.hardware = max(found.hardware, hardwareOf(option.Key))
		}
	}
	p.computes[owner] = found
	return found, err
}

// findHosts finds the hosts that are in service and have the zone pool's datastore and networks.
func (p *zonePool) findHosts(ctx context.Context) (err error) {
	owner := p.resourcePool.above(computes)
	if owner == nil {
		return nil
	}
	p.compute, err = p.readCompute(ctx, owner)
	if err != nil {
		return err
	}
	if len(p.compute.hosts) == 0 {
		p.fail("placement.cluster", p.compute.path+" has no host, or this account cannot see it",
			"add one, or give the account Read-only on the cluster, with propagation")
	}
	p.hosts = slices.Clone(p.compute.hosts)
	p.keepHosts(p.field("placement.cluster"), "is connected and out of maintenance", "bring one back into service", func(h host) bool {
		return h.Runtime.ConnectionState == types.HostSystemConnectionStateConnected && !h.Runtime.InMaintenanceMode
	})
	if p.datastore != nil {
		p.keepHosts(p.field("placement.datastore"), "has the datastore "+p.datastore.name,
			"name one that its hosts have mounted", func(h host) bool {
				return slices.Contains(h.Datastore, p.datastore.ref)
			})
	}
	for i, network := range p.networks {
		if network != nil {
			p.keepHosts(p.networkField(i), "has the network "+network.name, "name one that its hosts are connected to", func(h host) bool {
				return slices.Contains(h.Network, network.ref)
			})
		}
	}
	if p.pool.Image.IsLinked() {
		p.keepHosts(p.field("image.linkedClone"), "has the template's datastore", "move the template, or use full clones", func(h host) bool {
			return !slices.ContainsFunc(p.image.datastores, func(ref types.ManagedObjectReference) bool {
				return !slices.Contains(h.Datastore, ref)
			})
		})
	}
	return nil
}

func (p *zonePool) keepHosts(field, lack, remedy string, fits func(host) bool) {
	had := len(p.hosts)
	p.hosts = slices.DeleteFunc(p.hosts, func(h host) bool { return !fits(h) })
	if had > 0 && len(p.hosts) == 0 {
		message := fmt.Sprintf("no usable host of %s %s", p.compute.path, lack)
		if len(p.compute.hosts) < p.compute.hostCount {
			message += orHidden
		}
		p.problems(p.strict).Add(field, message, remedy)
	}
}

func freeMemory(h host) int64 {
	if h.Summary.Hardware == nil {
		return 0
	}
	return h.Summary.Hardware.MemorySize - int64(h.Summary.QuickStats.OverallMemoryUsage)<<20
}
