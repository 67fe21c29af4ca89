package vcenter

import (
	"context"
	"fmt"
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/plan/machine"
)

type host = mo.HostSystem

// compute is a cluster of hosts, or one host.
type compute struct {
	*entity
	drs
	// hosts are those that the account can see.
	hosts []host
	// hardware is the highest version that they run, or zero if they do not say.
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
	found, collector := &compute{entity: owner}, property.DefaultCollector(p.client)
	var refs []types.ManagedObjectReference
	for _, host := range p.inventory.list(hostSystems, owner) {
		refs = append(refs, host.ref)
	}
	var err error
	if found.drs, err = readDRS(ctx, p.client, owner.ref); err != nil || len(refs) == 0 {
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

// findHosts keeps those that are in service and have the part's datastore and networks.
func (p *part) findHosts(ctx context.Context) (err error) {
	owner := p.resourcePool.above(computes)
	if owner == nil {
		return nil
	}
	if p.compute, err = p.readCompute(ctx, owner); err != nil {
		return err
	}
	if len(p.compute.hosts) == 0 {
		p.fail("placement.cluster", p.compute.path+" has no host, or this account cannot see it", "add one, or give the account Read-only on the cluster, with propagation")
	}
	p.hosts = slices.Clone(p.compute.hosts)
	p.keepHosts(p.field("placement.cluster"), "is connected and out of maintenance", "bring one back into service", func(h host) bool {
		return h.Runtime.ConnectionState == types.HostSystemConnectionStateConnected && !h.Runtime.InMaintenanceMode
	})
	if p.datastore != nil {
		p.keepHosts(p.field("placement.datastore"), "has the datastore "+p.datastore.name, "name one that its hosts have mounted", func(h host) bool {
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
			return !slices.ContainsFunc(p.image.datastores, func(ref types.ManagedObjectReference) bool { return !slices.Contains(h.Datastore, ref) })
		})
	}
	return nil
}

func (p *part) keepHosts(field, lack, remedy string, fits func(host) bool) {
	had := len(p.hosts)
	if p.hosts = slices.DeleteFunc(p.hosts, func(h host) bool { return !fits(h) }); had > 0 && len(p.hosts) == 0 {
		message := fmt.Sprintf("no usable host of %s %s", p.compute.path, lack)
		if len(p.compute.hosts) < p.compute.hostCount {
			message += orHidden
		}
		p.problems(p.strict).Add(field, message, remedy)
	}
}

func (p *part) planStaging() {
	if p.pool.Image.OVA == "" && p.pool.Image.VMDK == "" || p.resourcePool == nil || p.datastore == nil || p.networks[0] == nil {
		return
	}
	p.site.Staging = &machine.Staging{
		Standalone: !p.client.IsVC(), ResourcePoolID: p.resourcePool.id(), FolderID: p.folder.id(),
		DatastoreID: p.datastore.id(), Datastore: p.datastore.name, Network: p.networks[0].ref.String(),
		Directory: machine.DiskDirectory(p.Cluster.Name, p.ID),
	}
	if len(p.hosts) > 0 {
		p.site.Staging.HostID = p.hosts[0].Self.Value
	}
}

func freeMemory(h host) int64 {
	if h.Summary.Hardware == nil {
		return 0
	}
	return h.Summary.Hardware.MemorySize - int64(h.Summary.QuickStats.OverallMemoryUsage)<<20
}
