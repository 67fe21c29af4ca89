package components

import (
	"fmt"
	"math/bits"
	"strconv"

	"github.com/pulumi/pulumi-vsphere/sdk/v4/go/vsphere"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/plan/machine"
)

// resourcePool is what is withheld on a standalone host. The plugin plans no VM whose disks are not known, and
// in a first preview nothing of a Machine is.
func (m *machines) resourcePool(site pulumix.Output[machine.Site], owner *machineResource) pulumi.StringOutput {
	return pulumix.Flatten[string](pulumix.Apply(site, func(site machine.Site) pulumix.Output[string] {
		if site.IsStandalone() {
			return m.withheld(owner, pulumix.Val(site.ResourcePoolID)).ToOutput(m.ctx.Context())
		}
		return pulumix.Val(site.ResourcePoolID)
	})).Untyped().(pulumi.StringOutput)
}

// clone is nil on a standalone host.
func (m *machines) clone(site pulumix.Output[machine.Site], owner *machineResource) vsphere.VirtualMachineClonePtrInput {
	if m.pool.Image.OVA == "" && m.pool.Image.VMDK == "" {
		uuid := pulumix.Apply(site, func(site machine.Site) string { return site.Template.UUID })
		return vsphere.VirtualMachineCloneArgs{TemplateUuid: m.withheld(owner, uuid), LinkedClone: pulumi.Bool(m.pool.Image.IsLinked())}
	}
	type block = *vsphere.VirtualMachineClone
	return pulumix.Flatten[block](pulumix.Apply(site, func(site machine.Site) pulumix.Output[block] {
		if site.IsStandalone() {
			return pulumix.Val[block](nil)
		}
		return pulumix.Apply(m.withheld(owner, owner.Template), func(uuid string) block { return &vsphere.VirtualMachineClone{TemplateUuid: uuid} })
	})).Untyped().(vsphere.VirtualMachineClonePtrOutput)
}

func disksOf(p planned) (disks []vsphere.VirtualMachineDisk) {
	for i, disk := range p.site.Template.DisksFor(p.pool) {
		disks = append(disks, vsphere.VirtualMachineDisk{
			Label: fmt.Sprintf("disk%d", i), UnitNumber: &i, Size: &disk.GiB, ThinProvisioned: &disk.Thin, EagerlyScrub: &disk.Eager,
			StoragePolicyId: unlessEmpty(p.site.StoragePolicyID),
		})
	}
	if p.site.IsStandalone() {
		disks[0] = vsphere.VirtualMachineDisk{
			Label: disks[0].Label, UnitNumber: new(0), Attach: new(true),
			DatastoreId: &p.site.DatastoreID, Path: new(p.site.Staging.DiskPath(p.Name)),
		}
	}
	return disks
}

func cdroms(site machine.Site) []vsphere.VirtualMachineCdrom {
	if site.Template.NeedsCDROM {
		return []vsphere.VirtualMachineCdrom{{ClientDevice: new(true)}}
	}
	return []vsphere.VirtualMachineCdrom{}
}

// adapters gives a machine that has several, or a device that may be one, the addresses by which its guest tells them apart.
func (m *machines) adapters(plan pulumix.Output[planned]) (adapters vsphere.VirtualMachineNetworkInterfaceArray) {
	for i := range 1 + len(m.pool.ExtraNetworks) {
		adapter := vsphere.VirtualMachineNetworkInterfaceArgs{
			NetworkId: derive[pulumi.StringOutput](plan, func(p planned) string {
				// A pool that gets no new VM keeps its last site, which lacks an adapter that the settings have added since.
				if i == 0 || i > len(p.site.ExtraNetworkIDs) {
					return p.site.NetworkID
				}
				return p.site.ExtraNetworkIDs[i-1]
			}),
			AdapterType: derive[pulumi.StringOutput](plan, func(p planned) string { return p.site.Template.AdapterType }),
			OvfMapping:  derive[pulumi.StringPtrOutput](plan, func(p planned) *string { return ovfNetwork(p.site.Template, i) }),
		}
		if len(m.pool.ExtraNetworks)+len(m.pool.PCIDevices) > 0 {
			adapter.UseStaticMac = pulumi.Bool(true)
			adapter.MacAddress = pulumix.Apply2(plan, m.clusterIdentity.ClusterID, func(p planned, clusterID string) string {
				return machine.MAC(clusterID, p.Name, i)
			}).Untyped().(pulumi.StringOutput)
		}
		adapters = append(adapters, adapter)
	}
	return adapters
}

// ovfNetwork is the network of a library's OVF that is mapped to an adapter's. vCenter would choose any for it.
func ovfNetwork(template machine.Template, adapter int) *string {
	if adapter >= len(template.Networks) {
		return nil
	}
	return &template.Networks[adapter]
}

// coresPerSocket makes as few sockets as it can, so that the guest knows that its CPUs share a cache. The plugin
// would make one for each CPU.
func coresPerSocket(cpus int) int {
	// What every hardware version allows.
	const most = 64
	cores := min(cpus, most)
	for cores > 1 && cpus%cores != 0 {
		cores--
	}
	return cores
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
