package vcenter

import (
	"context"
	"strings"

	"github.com/vmware/govmomi/license"

	"github.com/slipway/slipway/internal/config/spec"
)

// checkStandalone refuses what needs vCenter, a host that one manages, and a host whose API is read-only.
func (p *preflight) checkStandalone(ctx context.Context) error {
	if p.client.IsVC() {
		return nil
	}
	p.warn(spec.ServerField + ": this is a standalone ESXi host, so the cluster is not highly available: if the host fails, every node does")
	refuse := func(isSet bool, field string) {
		if isSet {
			p.Problems.Add(field, "needs vCenter, and this is a standalone ESXi host", "remove it")
		}
	}
	refuse(p.Cluster.CloudProvider.HasController(), "cloudProvider.mode")
	refuse(p.Cluster.CSI != nil, "csi")
	for _, zonePool := range p.zonePools {
		place := zonePool.pool.Placement
		refuse(len(place.Tags) > 0, zonePool.field("placement.tags"))
		refuse(place.StoragePolicy != "", zonePool.field("placement.storagePolicy"))
		// The plugin adds devices only to a clone.
		refuse(len(zonePool.pool.PCIDevices) > 0, zonePool.field("pciDevices"))
		zonePool.checkUnmanaged()
	}

	licences, err := license.NewManager(p.client).List(ctx)
	for _, licence := range licences {
		if !isFree(licence.EditionKey) {
			return nil
		}
	}
	if len(licences) > 0 {
		p.Problems.Add(spec.ServerField, "the host has the free licence ("+licences[0].Name+"), with which its API refuses every change",
			"assign it a paid or an evaluation licence")
	}
	return err
}

func (p *zonePool) checkUnmanaged() {
	if p.compute == nil {
		return
	}
	for _, h := range p.compute.hosts {
		if manager := h.Summary.ManagementServerIp; manager != "" {
			p.problems(p.strict).Add(spec.ServerField,
				"the vCenter at "+manager+" manages this host, which therefore takes no new VM directly",
				"name that vCenter, or remove the host from it")
		}
	}
}

func isFree(edition string) bool {
	return edition == "esxBasic" || strings.HasPrefix(edition, "esx.hypervisor")
}
