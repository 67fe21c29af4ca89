package vcenter

import (
	"context"
	"fmt"
	"slices"

	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/config/spec"
)

// checkDatastoreSpace refuses new VMs that do not fit on their datastore, and warns if their thin disks may outgrow it.
func (p *preflight) checkDatastoreSpace(ctx context.Context) error {
	var seen []*entity
	for _, first := range p.zonePools {
		if first.datastore == nil || len(first.newVMs) == 0 || slices.Contains(seen, first.datastore) {
			continue
		}
		seen = append(seen, first.datastore)
		var atOnce, whenFull spec.Size
		for _, zonePool := range p.zonePools {
			if zonePool.datastore == first.datastore {
				least, most := zonePool.footprint()
				atOnce = atOnce + least*spec.Size(zonePool.growth())
				whenFull = whenFull + most*spec.Size(zonePool.growth())
			}
		}
		var found mo.Datastore
		if err := property.DefaultCollector(p.client).RetrieveOne(ctx, first.datastore.ref, []string{"summary"}, &found); err != nil {
			return err
		}
		summary := found.Summary
		has := fmt.Sprintf("%s has %dGi free", first.datastore.name, summary.FreeSpace>>30)
		switch free := spec.Size(summary.FreeSpace); {
		case !summary.Accessible ||
			summary.MaintenanceMode != "" && summary.MaintenanceMode != string(types.DatastoreSummaryMaintenanceModeStateNormal):
			first.fail("placement.datastore", first.datastore.name+" is inaccessible or in maintenance",
				"bring it back into service, or name another")
		case free < atOnce:
			first.fail("placement.datastore",
				fmt.Sprintf("%s, and the new VMs take %dGi at once, swap files included", has, atOnce.GiB()), "make room, or name another")
		case free < whenFull:
			p.warn(fmt.Sprintf("%s: %s, and the new VMs' thin disks can grow to %dGi; a full datastore stops every VM on it",
				first.field("placement.datastore"), has, whenFull.GiB()))
		}
	}
	return nil
}

// footprint is what one VM takes when it starts, and when its disks are full.
func (p *zonePool) footprint() (least, most spec.Size) {
	var thick, thin spec.Size
	for i, disk := range p.image.DisksFor(p.pool) {
		size := spec.Size(disk.GiB) * spec.GiB
		// A linked clone's own share starts empty.
		if disk.Thin || p.pool.Image.IsLinked() && i < len(p.image.Disks) {
			thin += size
		} else {
			thick += size
		}
	}
	var copied, swap spec.Size
	if !p.pool.Image.IsLinked() {
		copied = p.image.used
	}
	// Memory that is reserved, as it is for a device, needs no swap file.
	if len(p.pool.PCIDevices) == 0 {
		swap = p.pool.Memory
	}
	return max(thick, copied) + swap, thick + thin + swap
}

// growth is how many more VMs the datastore holds at the peak. A roll frees what it replaces as it goes.
func (p *zonePool) growth() int {
	replacing := 0
	for _, newVM := range p.newVMs {
		if slices.ContainsFunc(p.VMRefs, func(s VMRef) bool {
			return s.Name.Slot == newVM.Name.Slot && s.Mark.Shape["placement.datastore"] == p.pool.Placement.Datastore
		}) {
			replacing++
		}
	}
	return len(p.newVMs) - replacing + min(replacing, p.pool.MaxSurge)
}
