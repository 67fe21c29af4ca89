package components

import (
	"github.com/pulumi/pulumi-vsphere/sdk/v4/go/vsphere"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/plan/machine"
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

	args := &vsphere.VirtualMachineArgs{
		Name:              name,
		Annotation:        pulumi.String("A machine of the Kubernetes cluster " + m.Spec.Name + ", managed by Slipway."),
		Folder:            text(func(s machine.Site) string { return s.Folder }),
		ResourcePoolId:    m.resourcePool(site, owner),
		DatastoreId:       text(func(s machine.Site) string { return s.DatastoreID }),
		HostSystemId:      derive[pulumi.StringPtrOutput](plan, func(p planned) *string { return unlessEmpty(p.site.HostPlacements[p.Name].HostID) }),
		StoragePolicyId:   derive[pulumi.StringPtrOutput](site, func(s machine.Site) *string { return unlessEmpty(s.StoragePolicyID) }),
		Tags:              m.tags(slot),
		NumCpus:           pulumi.Int(m.pool.CPUs),
		NumCoresPerSocket: pulumi.Int(coresPerSocket(m.pool.CPUs)),
		Memory:            pulumi.Int(m.pool.Memory.MiB()),

		Clone:                m.clone(site, owner),
		GuestId:              text(func(s machine.Site) string { return s.Template.GuestID }),
		Firmware:             text(func(s machine.Site) string { return s.Template.Firmware }),
		EfiSecureBootEnabled: derive[pulumi.BoolOutput](site, func(s machine.Site) bool { return s.Template.SecureBoot }),
		ScsiType:             text(func(s machine.Site) string { return s.Template.SCSIType }),
		ScsiControllerCount:  derive[pulumi.IntOutput](site, func(s machine.Site) int { return s.Template.SCSIControllers }),
		Disks:                derive[vsphere.VirtualMachineDiskArrayOutput](plan, disksOf),
		Cdroms:               derive[vsphere.VirtualMachineCdromArrayOutput](site, cdroms),
		NetworkInterfaces:    m.adapters(plan),
		// A CSI driver needs it, and setting it later would replace every machine.
		EnableDiskUuid: pulumi.Bool(true),
		// The plugin would turn vmware.log off, which is the only record of a VM that fails to start.
		EnableLogging: pulumi.Bool(true),

		ExtraConfig:               pulumix.Apply3Err(plan, m.clusterIdentity.ClusterID, m.machinePlan, m.extraConfig).Untyped().(pulumi.StringMapOutput),
		ExtraConfigRebootRequired: pulumi.Bool(false),
		// An address says nothing of kubeadm. The node does the waiting, and can say why it failed.
		WaitForGuestNetTimeout: pulumi.Int(0),
		WaitForGuestIpTimeout:  pulumi.Int(0),
	}
	if len(m.pool.PCIDevices) > 0 {
		args.PciDeviceIds = derive[pulumi.StringArrayOutput](plan, func(p planned) []string { return append([]string{}, p.site.HostPlacements[p.Name].Devices...) })
		// A device writes to the guest's memory, so none of that may be swapped.
		args.MemoryReservation, args.MemoryReservationLockedToMax = pulumi.Int(m.pool.Memory.MiB()), pulumi.Bool(true)
	}
	turn, made := m.cloneTurn(owner)
	vm, err := vsphere.NewVirtualMachine(m.ctx, m.logicalName(slot), args,
		pulumi.Parent(m.parent), pulumi.Provider(m.vsphere), pulumi.DependsOn([]pulumi.Resource{owner}), turn,
		pulumi.IgnoreChanges(everyInput), pulumi.ReplacementTrigger(name),
		// The plugin asks to delete first because the VM has a name.
		pulumi.DeleteBeforeReplace(false),
		// The plugin's delete destroys attached volumes, and --replace could aim it past every guard.
		pulumi.RetainOnDelete(true))
	if err == nil {
		made(vm)
	}
	return vm, err
}

// tags is nil for a slot that has none.
func (m *machines) tags(slot int) pulumi.StringArrayInput {
	if len(m.pool.At(slot).Placement.Tags) == 0 {
		return nil
	}
	return derive[pulumi.StringArrayOutput](m.plan(slot), func(p planned) []string { return p.site.TagIDs })
}

func unlessEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
