package vcenter

import (
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// mayHold accepts an image that states only the upstream release for a vendor's build of it. The first VM reports the exact version.
func mayHold(stated, wanted spec.Version) bool {
	return stated.IsZero() || stated == wanted || stated == wanted.Release()
}

// checkImage says whether the image fits the pool and its hosts.
func (p *zonePool) checkImage() {
	have := p.image.Template
	setting := p.pool.Image.Setting()
	if !p.strict {
		have = p.Known[p.pool.Key()].Template
	}
	if p.Cluster.CSI != nil && !p.pool.Balancer && have.Hardware != 0 && have.Hardware < csiHardware {
		p.Problems.Add(p.field(setting), fmt.Sprintf("has hardware version %d, and csi needs %d", have.Hardware, csiHardware),
			"make a copy under a new name, upgrade its compatibility, and name that")
	}
	if !p.strict || len(have.Disks) == 0 {
		return
	}
	if p.compute != nil && p.compute.hardware != 0 && have.Hardware > p.compute.hardware {
		p.fail(setting, fmt.Sprintf("has hardware version %d, and %s runs up to %d", have.Hardware, p.compute.path, p.compute.hardware),
			"use an image that was built for these hosts")
	}
	if !p.pool.Balancer && !mayHold(have.Kubernetes, p.pool.KubernetesVersion) {
		p.fail(setting, fmt.Sprintf("holds Kubernetes %s, not %s", have.Kubernetes, p.pool.KubernetesVersion),
			"change kubernetesVersion and "+setting+" together")
	}
	// One that came from an OVA and has never run looks the same, so this cannot be an error.
	if p.image.toolsUnseen {
		p.warn(p.field(setting) + ": vCenter has never seen VMware Tools run in " +
			p.image.vm.path + "; without open-vm-tools in it no node can join")
	}
	p.checkDisks(have.Disks)
	// A standalone host takes only the image's disk.
	if p.client.IsVC() {
		p.checkGuestinfo()
	}
	if p.pool.Image.IsLinked() {
		p.checkLinked()
	}
	if p.pool.Image.Template != "" && slices.Contains(p.image.diskStores, nil) {
		p.fail(setting, "lies on a datastore that this account cannot see, which crashes the vSphere plugin", askAdministrator)
	}
}

func (p *zonePool) checkLinked() {
	switch source := p.image; {
	// vCenter would make full clones, and not say so.
	case source.isTemplate && source.snapshots == 0:
		p.fail("image.linkedClone", "shares the disks of a snapshot, and the template "+source.vm.path+" has none",
			"convert it to a VM, take a snapshot and convert it back; "+
				"or set image.linkedClone to false, which replaces the machines that have it")
	case !source.isTemplate && source.snapshots != 1:
		p.fail("image.linkedClone", fmt.Sprintf("needs just one snapshot, and %s is a VM with %d", source.vm.path, source.snapshots),
			"give it exactly one, or set image.linkedClone to false")
	}
	for _, ref := range p.image.datastores {
		if p.inventory.byID(ref.Value) == nil {
			p.fail("image.linkedClone", "this account cannot see the template's datastore "+ref.Value, askAdministrator)
		}
	}
}

func (p *zonePool) checkDisks(disks []machine.Disk) {
	field := p.pool.Field + ".disk"
	first := disks[0].GiB
	switch linked := p.pool.Image.IsLinked(); {
	case linked && p.pool.Disk.GiB() != first:
		p.Problems.Add(field, fmt.Sprintf("%s is not the size of the template's first disk, which a linked clone keeps", p.pool.Disk),
			fmt.Sprintf("use %dGi, or set image.linkedClone to false", first))
	case p.pool.Disk.GiB() < first:
		p.Problems.Add(field, fmt.Sprintf("%s is less than the image's first disk, which cannot shrink", p.pool.Disk),
			fmt.Sprintf("use %dGi or more", first))
	}
	if room := p.image.SCSIControllers*disksPerController - len(disks); len(p.pool.ExtraDisks) > room {
		p.Problems.Add(p.pool.Field+".extraDisks",
			fmt.Sprintf("the image's controllers have room for %d more disks", room), "use fewer and larger disks")
	}
	if !p.client.IsVC() && len(disks) > 1 {
		p.fail("image.ova", "has several disks, and a standalone host takes only one", "use an image with one disk, and extraDisks")
	}
	if !slices.Contains([]string{"pvscsi", "lsilogic", "lsilogic-sas"}, p.image.SCSIType) {
		p.fail(p.pool.Image.Setting(),
			"has a controller of the type "+p.image.SCSIType+", which the vSphere plugin refuses", "change it to PVSCSI")
	}
}
