package components

import (
	"fmt"
	"math/bits"
	"strconv"

	"github.com/pulumi/pulumi-vsphere/sdk/v4/go/vsphere"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/machine"
)

// noSource is quoted in the plugin's error.
const noSource = "none: this VM exists; to renew its node, name it in the setting replace"

// clone is nil on a standalone host.
func (m *machines) clone(site pulumix.Output[machine.Site], isNew pulumix.Output[bool], owner *machineResource) vsphere.VirtualMachineClonePtrOutput {
	// Only an import's UUID is not known in a preview.
	uuid := pulumix.Flatten[string](pulumix.Apply2(site, isNew, func(site machine.Site, isNew bool) pulumix.Output[string] {
		switch {
		case !isNew:
			return pulumix.Val(noSource)
		case site.Supply != nil && !site.IsStandalone():
			return owner.Template.ToOutput(m.ctx.Context())
		}
		return pulumix.Val(site.Template.UUID)
	}))
	return pulumix.Apply2(site, uuid, func(site machine.Site, uuid string) *vsphere.VirtualMachineClone {
		if site.IsStandalone() {
			return nil
		}
		return &vsphere.VirtualMachineClone{TemplateUuid: uuid, LinkedClone: new(m.pool.Image.IsLinked())}
	}).Untyped().(vsphere.VirtualMachineClonePtrOutput)
}

func disksOf(p planned, isNew bool) (disks []vsphere.VirtualMachineDisk) {
	for i, disk := range p.site.Template.DisksFor(p.pool) {
		disks = append(disks, vsphere.VirtualMachineDisk{
			Label: fmt.Sprintf("disk%d", i), UnitNumber: &i, Size: &disk.GiB, ThinProvisioned: &disk.Thin, EagerlyScrub: &disk.Eager,
			StoragePolicyId: unlessEmpty(p.site.StoragePolicyID),
		})
	}
	if p.site.IsStandalone() {
		path := noSource + ".vmdk"
		if isNew {
			path = p.site.Supply.DiskPath(p.Name)
		}
		disks[0] = vsphere.VirtualMachineDisk{Label: disks[0].Label, UnitNumber: new(0), Attach: new(true), DatastoreId: &p.site.DatastoreID, Path: &path}
	}
	return disks
}

func cdroms(site machine.Site) []vsphere.VirtualMachineCdrom {
	if site.Template.NeedsCDROM {
		return []vsphere.VirtualMachineCdrom{{ClientDevice: new(true)}}
	}
	return []vsphere.VirtualMachineCdrom{}
}

// adapters gives a machine that has several the addresses by which its guest tells them apart.
func (m *machines) adapters(plan pulumix.Output[planned]) (adapters vsphere.VirtualMachineNetworkInterfaceArray) {
	for i := range 1 + len(m.pool.ExtraNetworks) {
		adapter := vsphere.VirtualMachineNetworkInterfaceArgs{
			NetworkId:   derive[pulumi.StringOutput](plan, func(p planned) string { return append([]string{p.site.NetworkID}, p.site.ExtraNetworkIDs...)[i] }),
			AdapterType: derive[pulumi.StringOutput](plan, func(p planned) string { return p.site.Template.AdapterType }),
		}
		if len(m.pool.ExtraNetworks) > 0 {
			adapter.UseStaticMac = pulumi.Bool(true)
			adapter.MacAddress = pulumix.Apply2(plan, m.anchor.ClusterID, func(p planned, clusterID string) string {
				return machine.MAC(clusterID, p.Name, i)
			}).Untyped().(pulumi.StringOutput)
		}
		adapters = append(adapters, adapter)
	}
	return adapters
}

// deviceSettings give passed-through devices the address space that a large GPU needs. Only EFI can map it.
func deviceSettings(p planned) map[string]string {
	const gibEach = 256
	devices := uint(len(p.pool.PCIDevices))
	if devices == 0 || p.site.Template.Firmware != "efi" {
		return nil
	}
	// The size must be a power of two.
	return map[string]string{"pciPassthru.use64bitMMIO": "TRUE", "pciPassthru.64bitMMIOSizeGB": strconv.Itoa(gibEach << bits.Len(devices-1))}
}
