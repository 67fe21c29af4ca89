package vcenter

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/plan/machine"
)

// hostChooser chooses hosts where DRS does not: if it is off, for PCI devices, and to keep machines apart where no rule can.
type hostChooser struct {
	*preflight
	// hosts has the host of each of the cluster's machines, planned ones too.
	hosts   map[machine.Name]string
	devices map[string][]*device
}

func (p *preflight) chooseHosts(ctx context.Context) error {
	s := &hostChooser{preflight: p, devices: map[string][]*device{}}
	for _, zonePool := range p.zonePools {
		if zonePool.compute == nil || !p.client.IsVC() {
			continue
		}
		leftToDRS, err := zonePool.checkAntiAffinity(ctx)
		if err != nil {
			return err
		}
		pinned := len(zonePool.pool.PCIDevices) > 0
		if !pinned && zonePool.compute.enabled && leftToDRS {
			continue
		}
		zonePool.migrates = !pinned && zonePool.compute.enabled
		for _, newVM := range zonePool.newVMs {
			if err := s.place(ctx, zonePool, newVM); err != nil {
				return err
			}
		}
	}
	return nil
}

// machinesToKeepApart counts the machines in the zone pool's compute cluster that should run on different hosts.
func (p *zonePool) machinesToKeepApart() (together int) {
	if !p.pool.IsControlPlane() && !p.pool.Balancer {
		return 0
	}
	for _, other := range p.zonePools {
		if other.pool.Name == p.pool.Name && other.compute != nil && other.compute.entity == p.compute.entity {
			together += len(other.pool.Slots())
		}
	}
	return together
}

// checkAntiAffinity warns if machines may come to share a host. It returns true if they need not be kept apart, or if DRS will do it.
func (p *zonePool) checkAntiAffinity(ctx context.Context) (bool, error) {
	together := p.machinesToKeepApart()
	if together < 2 {
		return true, nil
	}
	if !p.Cluster.ControlPlane.WantsRule() {
		return false, nil
	}
	ruleObstacle, err := p.compute.ruleObstacle(ctx, p.client, together)
	if ruleObstacle != "" {
		p.warn(fmt.Sprintf("controlPlane.antiAffinity: no rule keeps the machines of %s apart in %s, because %s. "+
			"They start on distinct hosts as far as there are any, but may be moved together; set it to false to accept that",
			p.pool.Field, p.compute.path, ruleObstacle))
	}
	return ruleObstacle == "" && p.compute.automatic, err
}

func (s *hostChooser) place(ctx context.Context, p *zonePool, newVM NewVM) error {
	if len(p.hosts) == 0 {
		return nil
	}
	if err := s.readHosts(ctx); err != nil {
		return err
	}
	// The slot's own predecessor is about to go, so its host is as good as an empty one.
	peers, others := map[string]int{}, map[string]int{}
	for name, host := range s.hosts {
		if name.Pool != newVM.Name.Pool {
			others[host]++
		} else if name.Slot != newVM.Name.Slot {
			peers[host]++
		}
	}
	hosts := slices.SortedStableFunc(slices.Values(p.hosts), func(a, b host) int {
		x, y := a.Self.Value, b.Self.Value
		return cmp.Or(cmp.Compare(peers[x], peers[y]), cmp.Compare(others[x], others[y]),
			cmp.Compare(freeMemory(b), freeMemory(a)), cmp.Compare(x, y))
	})
	for _, host := range hosts {
		devices, enough, err := s.claimDevices(ctx, host, p.pool.PCIDevices, newVM)
		if err != nil {
			return err
		}
		if enough {
			if p.site.HostPlacements == nil {
				p.site.HostPlacements = map[string]machine.HostPlacement{}
			}
			s.hosts[newVM.Name] = host.Self.Value
			p.site.HostPlacements[newVM.Name.String()] = machine.HostPlacement{HostID: host.Self.Value, Devices: devices}
			return nil
		}
	}
	p.fail("pciDevices", fmt.Sprintf("too few hosts of %s have %q free and enabled for passthrough", p.compute.path, p.pool.PCIDevices),
		"enable more in vCenter, or lower replicas; to roll with no spare device, set maxSurge to 0 and maxUnavailable to 1")
	return nil
}

func (s *hostChooser) readHosts(ctx context.Context) error {
	if s.hosts != nil {
		return nil
	}
	s.hosts = map[machine.Name]string{}
	var refs []types.ManagedObjectReference
	for _, vmRef := range s.VMRefs {
		refs = append(refs, vmRef.ref)
	}
	var vms []mo.VirtualMachine
	if len(refs) > 0 {
		if err := property.DefaultCollector(s.client).Retrieve(ctx, refs, []string{"runtime.host"}, &vms); err != nil {
			return err
		}
	}
	for _, vm := range vms {
		if vm.Runtime.Host != nil {
			s.hosts[s.nameOf(vm.Self)] = vm.Runtime.Host.Value
		}
	}
	return nil
}

// nameOf is zero for a VM that is not the cluster's.
func (s *hostChooser) nameOf(ref types.ManagedObjectReference) machine.Name {
	if i := slices.IndexFunc(s.VMRefs, func(s VMRef) bool { return s.ref == ref }); i >= 0 {
		return s.VMRefs[i].Name
	}
	return machine.Name{}
}
