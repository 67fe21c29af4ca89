package vsphere

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

func TestCreate(t *testing.T) {
	s := newSite(t, simulator.VPX())
	portGroup := s.network("DC0_DVPG0")
	d := s.create(`scsiControllerCount: 2, scsiType: lsilogic-sas, enableDiskUuid: true,
		disks: [{label: far, size: 2, unitNumber: 22}, {label: root, size: 20}],
		networkInterfaces: [{networkId: ` + portGroup + `}, {networkId: ` + s.network("VM Network") + `, adapterType: e1000e}]`)

	vm := s.live(d)
	config := vm.props.Config
	if found := must(s.finder.VirtualMachine(t.Context(), "/DC0/vm/Kube Nodes/node")); found.Reference().Value != d.machine().MOID {
		t.Errorf("moid is %s, want %s", d.machine().MOID, found.Reference().Value)
	}
	if vm.poweredOff() || config.Hardware.NumCPU != 2 || config.Hardware.MemoryMB != 2048 || config.Firmware != "bios" ||
		config.Annotation != "ours" || !*config.Flags.DiskUuidEnabled || extraConfig(vm)["guestinfo.metadata"] != "first" {
		t.Errorf("the VM is not as asked: %+v", config)
	}
	var disks []string
	for _, d := range scsiDisks(vm.devices(), maxControllers) {
		controller := vm.devices().FindByKey(d.device.ControllerKey).(*types.VirtualLsiLogicSASController)
		disks = append(disks, fmt.Sprintf("%d:%d %dGiB", controller.BusNumber, *d.device.UnitNumber, d.device.CapacityInBytes/gib))
	}
	if !slices.Equal(disks, []string{"0:0 20GiB", "1:8 2GiB"}) {
		t.Errorf("disks: %v", disks)
	}
	if nics := d.machine().NICs; len(nics) != 2 || nics[0].NetworkID != portGroup || nics[0].AdapterType != "vmxnet3" {
		t.Errorf("network interfaces: %v", nics)
	}
	if len(drives(s.template.devices())) != 1 || len(drives(vm.devices())) != 0 {
		t.Error("the template's undeclared CD-ROM was not removed")
	}
	if diff := s.diff(s.refresh(d), d.inputs); len(diff.Diffs) > 0 {
		t.Errorf("a new VM differs in %v", diff.Diffs)
	}

	_, err := s.tryCreate("", false)
	wantError(t, err, "DuplicateName")
}

func TestManyAtOnce(t *testing.T) {
	s := newSite(t, simulator.VPX())
	before := len(must(s.finder.VirtualMachineList(t.Context(), "./...")))
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() { check(s.delete(s.create(fmt.Sprint("name: node-", i)))) })
	}
	all.Wait()
	if after := len(must(s.finder.VirtualMachineList(t.Context(), "./..."))); after != before {
		t.Errorf("%d VMs are left, want %d", after, before)
	}
}

func TestCloneIsUnmarkedUntilConfigured(t *testing.T) {
	s := newSite(t, simulator.VPX())
	c := must(s.provider.planChange(nil, s.inputs(""), nil))
	vm := must(s.provider.vcenter.cloneBare(t.Context(), c.to))
	if !vm.poweredOff() || vm.props.Config.Annotation != "" || extraConfig(vm)["guestinfo.metadata"] != "" {
		t.Errorf("the bare clone is running or marked: %+v", vm.props.Config)
	}
}

func TestFailedConfigurationIsRolledBack(t *testing.T) {
	s := newSite(t, simulator.VPX())
	_, err := s.tryCreate("networkInterfaces: [{networkId: VM Network}]", false)
	wantError(t, err, "no network has the ID")
	_, err = s.finder.VirtualMachine(t.Context(), "node")
	wantError(t, err, "not found")
}

func TestPreviewRefuses(t *testing.T) {
	s := newSite(t, simulator.VPX())
	for overrides, want := range map[string]string{
		"guestId: ubuntu64Guest":                                             "the template's is",
		"clone: {templateUuid: absent}":                                      "no such virtual machine",
		fmt.Sprintf("disks: [{label: a, size: %d}]", templateSize-1):         "smaller than the template's",
		"disks: [{label: a, size: 20, unitNumber: 1}]":                       "unitNumber 0",
		"disks: [{label: a, size: 20}, {label: b, size: 1}]":                 "used twice",
		"disks: [{label: a, size: 20}, {label: b, size: 1, unitNumber: 15}]": "scsiControllerCount",
		"disks: [{label: a, size: 20, eagerlyScrub: true}]":                  "exclude each other",
		"networkInterfaces: []":                                              "at least one",
	} {
		_, err := s.tryCreate(overrides, true)
		wantError(t, err, want)
	}
}

func TestPreviewWithUnknowns(t *testing.T) {
	s := newSite(t, simulator.VPX())
	unknown := plugin.UnknownStringValue
	overrides := "name: " + unknown + ", extraConfig: {a: " + unknown + "}, clone: {templateUuid: " + unknown + "}"
	outputs := must(unmarshal(must(s.tryCreate(overrides, true)).Properties))
	if !outputs["uuid"].IsComputed() || !outputs["name"].IsComputed() || outputs["numCpus"].NumberValue() != 2 {
		t.Errorf("outputs: %v", outputs)
	}
	if diff := s.diff(s.create(""), s.inputs(overrides)); !slices.Equal(diff.Diffs, []string{"clone", "extraConfig", "name"}) {
		t.Errorf("differences: %v", diff.Diffs)
	}
}

func TestISOTransportNeedsAClientDrive(t *testing.T) {
	model := simulator.VPX()
	s := newSite(t, model)
	// The simulator drops the transport from a reconfiguration.
	model.Map().Get(s.template.Reference()).(*simulator.VirtualMachine).Config.VAppConfig = &types.VmConfigInfo{
		OvfEnvironmentTransport: []string{"iso"},
	}
	_, err := s.tryCreate("", true)
	wantError(t, err, "clientDevice is required")
	if got := s.create("cdroms: [{clientDevice: true}]").machine().CDROMs; !slices.Equal(got, []cdrom{{true}}) {
		t.Errorf("drives: %v", got)
	}
}

func TestESXiCannotClone(t *testing.T) {
	_, err := newSite(t, simulator.ESX()).tryCreate("", true)
	wantError(t, err, "needs vCenter")
}

func TestCheckRefuses(t *testing.T) {
	s := newSite(t, simulator.VPX())
	for overrides, property := range map[string]string{
		"vbsEnabled: true":                        "vbsEnabled",
		"clone: {templateUuid: a, customize: {}}": "clone.customize",
		"clone: {templateUuid: a, timeout: 5}":    "clone.timeout",
		"disks: [{size: 20}]":                     "disks[0].label",
		"disks: [{label: orphaned_disk_0}]":       "disks[0].label",
		"scsiType: mixed":                         "scsiType",
		"memory: much":                            "memory",
		"waitForGuestNetTimeout: null":            "waitForGuestNetTimeout",
	} {
		got := must(s.provider.Check(t.Context(), &pulumirpc.CheckRequest{Urn: urn, News: s.raw(overrides)})).Failures
		if len(got) != 1 || got[0].Property != property {
			t.Errorf("%s: got the failures %v", overrides, got)
		}
	}
	_, err := s.provider.Check(t.Context(), &pulumirpc.CheckRequest{Urn: "urn:pulumi:a::b::vsphere:index/tag:Tag::c"})
	wantError(t, err, "does not model")
}
