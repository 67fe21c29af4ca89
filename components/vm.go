package components

import (
	"fmt"
	"time"

	"github.com/pulumi/pulumi-vsphere/sdk/v4/go/vsphere"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/machine"
)

// everyInput is ignored on a VM that exists. The plugin reboots for half of these, any update at all can
// resend the rest, and it would update all control planes together. It does not understand "*".
var everyInput = []string{
	"alternateGuestName", "annotation", "bootDelay", "bootRetryDelay", "bootRetryEnabled", "cdroms", "clone",
	"cpuHotAddEnabled", "cpuHotRemoveEnabled", "cpuLimit", "cpuPerformanceCountersEnabled", "cpuReservation",
	"cpuShareCount", "cpuShareLevel", "customAttributes", "datacenterId", "datastoreClusterId", "datastoreId", "disks",
	"efiSecureBootEnabled", "enableDiskUuid", "enableLogging", "eptRviMode", "evcMode", "extraConfig",
	"extraConfigRebootRequired", "firmware", "folder", "forcePowerOff", "guestId", "hardwareVersion", "hostSystemId",
	"hvMode", "ideControllerCount", "ignoredGuestIps", "latencySensitivity", "memory", "memoryHotAddEnabled",
	"memoryLimit", "memoryReservation", "memoryReservationLockedToMax", "memoryShareCount", "memoryShareLevel",
	"migrateWaitTimeout", "name", "nestedHvEnabled", "networkInterfaces", "numCoresPerNumaNode", "numCoresPerSocket",
	"numCpus", "nvmeControllerCount", "ovfDeploy", "pciDeviceIds", "poweronTimeout", "replaceTrigger", "resourcePoolId",
	"runToolsScriptsAfterPowerOn", "runToolsScriptsAfterResume", "runToolsScriptsBeforeGuestReboot",
	"runToolsScriptsBeforeGuestShutdown", "runToolsScriptsBeforeGuestStandby", "sataControllerCount", "scsiBusSharing",
	"scsiControllerCount", "scsiType", "shutdownWaitTimeout", "storagePolicyId", "swapPlacementPolicy",
	"syncTimeWithHost", "syncTimeWithHostPeriodically", "tags", "toolsUpgradePolicy", "vapp", "vbsEnabled", "videoCard",
	"vtpm", "vvtdEnabled", "waitForGuestIpTimeout", "waitForGuestNetRoutable", "waitForGuestNetTimeout",
}

func (m *machines) declareVM(slot int, owner *machineResource) (*vsphere.VirtualMachine, error) {
	plan, name := m.plan(slot), m.machineName(slot)
	site := pulumix.Apply(plan, func(p planned) machine.Site { return p.site })
	text := func(pick func(machine.Site) string) pulumi.StringOutput {
		return derive[pulumi.StringOutput](site, pick)
	}

	return vsphere.NewVirtualMachine(m.ctx, m.logicalName(slot), &vsphere.VirtualMachineArgs{
		Name:           name,
		Annotation:     pulumi.String("A machine of the Kubernetes cluster " + m.Spec.Name + ", managed by Slipway."),
		Folder:         text(func(s machine.Site) string { return s.Folder }),
		ResourcePoolId: text(func(s machine.Site) string { return s.ResourcePoolID }),
		DatastoreId:    text(func(s machine.Site) string { return s.DatastoreID }),
		NumCpus:        pulumi.Int(m.pool.CPUs),
		Memory:         pulumi.Int(m.pool.Memory.MiB()),

		Clone:                vsphere.VirtualMachineCloneArgs{TemplateUuid: m.templateFor(site, owner)},
		GuestId:              text(func(s machine.Site) string { return s.Template.GuestID }),
		Firmware:             text(func(s machine.Site) string { return s.Template.Firmware }),
		EfiSecureBootEnabled: derive[pulumi.BoolOutput](site, func(s machine.Site) bool { return s.Template.SecureBoot }),
		ScsiType:             text(func(s machine.Site) string { return s.Template.SCSIType }),
		ScsiControllerCount:  derive[pulumi.IntOutput](site, func(s machine.Site) int { return s.Template.SCSIControllers }),
		Disks:                derive[vsphere.VirtualMachineDiskArrayOutput](site, m.disks),
		Cdroms:               derive[vsphere.VirtualMachineCdromArrayOutput](site, cdroms),
		NetworkInterfaces: vsphere.VirtualMachineNetworkInterfaceArray{vsphere.VirtualMachineNetworkInterfaceArgs{
			NetworkId:   text(func(s machine.Site) string { return s.NetworkID }),
			AdapterType: text(func(s machine.Site) string { return s.Template.AdapterType }),
		}},
		// A CSI driver needs it, and setting it later would replace every machine.
		EnableDiskUuid: pulumi.Bool(true),

		ExtraConfig:               pulumix.Apply2Err(plan, m.anchor.ClusterID, m.extraConfig).Untyped().(pulumi.StringMapOutput),
		ExtraConfigRebootRequired: pulumi.Bool(false),
		// An address says nothing of kubeadm. The node does the waiting, and can say why it failed.
		WaitForGuestNetTimeout: pulumi.Int(0),
		WaitForGuestIpTimeout:  pulumi.Int(0),
	},
		pulumi.Parent(m.parent), pulumi.Provider(m.vsphere), pulumi.DependsOn([]pulumi.Resource{owner}),
		pulumi.IgnoreChanges(everyInput), pulumi.ReplacementTrigger(name),
		// The plugin asks to delete first because the VM has a name.
		pulumi.DeleteBeforeReplace(false),
		// The plugin's delete destroys attached volumes, and --replace could aim it past every guard.
		pulumi.RetainOnDelete(true))
}

// noTemplate is quoted in the plugin's error.
const noTemplate = "none: this VM exists; to renew its node, name it in the setting replace"

// templateFor withholds the template from a VM that exists, which ignores it. So a --replace, or a state that
// has lost the VM, cannot boot a twin at the same address. vCenter would object only within one folder.
func (m *machines) templateFor(site pulumix.Output[machine.Site], owner *machineResource) pulumi.StringOutput {
	return pulumix.Apply2(site, owner.Prepared, func(site machine.Site, text string) string {
		if prepared, err := time.Parse(time.RFC3339, text); err != nil || prepared.Before(m.started) {
			return noTemplate
		}
		return site.Template.UUID
	}).Untyped().(pulumi.StringOutput)
}

func (m *machines) disks(site machine.Site) []vsphere.VirtualMachineDisk {
	disks := make([]vsphere.VirtualMachineDisk, len(site.Template.Disks))
	for i, disk := range site.Template.Disks {
		if i == 0 {
			disk.GiB = m.pool.Disk.GiB()
		}
		disks[i] = vsphere.VirtualMachineDisk{
			Label: fmt.Sprintf("disk%d", i), UnitNumber: &i, Size: &disk.GiB, ThinProvisioned: &disk.Thin, EagerlyScrub: &disk.Eager,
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

func (planned) rootDisk(string) string { return "" }
