package vsphere

import (
	"slices"
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

func TestUpdatesInPlace(t *testing.T) {
	s := newSite(t, simulator.VPX())
	for _, test := range []struct {
		before, after string
		reboots       bool
	}{
		{"", "numCpus: 4", true},
		{"", "memory: 4096", true},
		{"", "firmware: efi", true},
		{"", "enableDiskUuid: true", true},
		{"", "scsiType: lsilogic", true},
		{"", "extraConfig: {guestinfo.other: second}", true},
		{"", "networkInterfaces: [{networkId: " + s.network("VM Network") + ", adapterType: e1000}]", true},
		{"memoryHotAddEnabled: true", "memoryHotAddEnabled: true, memory: 1024", true},
		{"memoryHotAddEnabled: true", "memoryHotAddEnabled: true, memory: 4096", false},
		{"", "extraConfig: {guestinfo.metadata: second}, extraConfigRebootRequired: false", false},
		{"", "name: other, annotation: changed, folder: ''", false},
		{"", "resourcePoolId: " + must(s.finder.ResourcePool(t.Context(), "DC0_C0/Resources")).Reference().Value, false},
		{"", "disks: [{label: root, size: 30}, {label: data, size: 1, unitNumber: 1}]", false},
		{"", "networkInterfaces: [{networkId: " + s.network("DC0_DVPG0") + "}]", false},
	} {
		d, inputs := s.create(test.before), s.inputs(test.after)
		if diff := s.diff(d, inputs); diff.Changes != pulumirpc.DiffResponse_DIFF_SOME || len(diff.Replaces) > 0 {
			t.Errorf("%s: previewed as %v", test.after, diff)
		}
		boots := s.boots(d)
		d = s.update(d, inputs)
		if rebooted := s.boots(d) > boots; rebooted != test.reboots || s.live(d).poweredOff() {
			t.Errorf("%s: rebooted is %t, and off is %t", test.after, rebooted, s.live(d).poweredOff())
		}
		if diff := s.diff(s.refresh(d), inputs); len(diff.Diffs) > 0 {
			t.Errorf("%s: %v still differ", test.after, diff.Diffs)
		}
		check(s.delete(d))
	}
}

func TestOnlyANewTemplateReplaces(t *testing.T) {
	s := newSite(t, simulator.VPX())
	d := s.create("")
	diff := s.diff(d, s.inputs("name: other, clone: {templateUuid: other}"))
	if !slices.Equal(diff.Replaces, []string{"clone"}) || !diff.DeleteBeforeReplace {
		t.Errorf("a new template gives %v", diff)
	}
	diff = s.diff(d, s.inputs("clone: {timeout: 60, templateUuid: "+s.template.props.Config.Uuid+"}"))
	if len(diff.Replaces) > 0 || diff.DeleteBeforeReplace {
		t.Errorf("a new timeout gives %v", diff)
	}
}

func TestDisksNeitherShrinkNorChangeProvisioning(t *testing.T) {
	s := newSite(t, simulator.VPX())
	d := s.create("disks: [{label: root, size: 20, thinProvisioned: false}]")
	_, err := s.provider.Diff(t.Context(), &pulumirpc.DiffRequest{Olds: d.state, News: s.inputs("disks: [{label: root, size: 15}]")})
	wantError(t, err, "cannot shrink")

	// The clone took the template's provisioning, so the difference is there from the start.
	_, err = s.provider.Update(t.Context(), &pulumirpc.UpdateRequest{Olds: d.state, News: d.inputs})
	wantError(t, err, "cannot be changed")
}

func TestRefreshFindsDrift(t *testing.T) {
	s := newSite(t, simulator.VPX())
	d := s.create("")
	check(s.live(d).reconfigure(t.Context(), types.VirtualMachineConfigSpec{
		NumCPUs:          8,
		CpuHotAddEnabled: new(true),
		ExtraConfig: []types.BaseOptionValue{
			&types.OptionValue{Key: "guestinfo.metadata", Value: "---"},
			&types.OptionValue{Key: "guestinfo.undeclared", Value: "x"},
		},
	}))
	fresh := s.refresh(d)
	if got := fresh.machine().ExtraConfig; len(got) != 1 || got["guestinfo.metadata"] != "---" {
		t.Errorf("extraConfig: %v", got)
	}
	if fresh.input("numCpus").NumberValue() != 8 || !fresh.input("cpuHotAddEnabled").IsNull() {
		t.Errorf("inputs: %v", fresh.inputs)
	}

	drifted := []string{"cpuHotAddEnabled", "extraConfig", "numCpus"}
	if got := s.diff(fresh, d.inputs).Diffs; !slices.Equal(got, drifted) {
		t.Errorf("differences: %v", got)
	}
	if got := s.diff(fresh, fresh.inputs, "*").Diffs; !slices.Equal(got, drifted[:1]) {
		t.Errorf("differences with a wildcard ignored: %v", got)
	}
	if got := s.diff(fresh, d.inputs, drifted...).Diffs; len(got) > 0 {
		t.Errorf("differences with all ignored: %v", got)
	}
	d = s.update(fresh, s.inputs("annotation: changed"), drifted...)
	if s.boots(d) != 1 || d.machine().NumCPUs != 8 {
		t.Error("an update undid ignored drift")
	}
}

func TestUpdateDetachesOrphans(t *testing.T) {
	s := newSite(t, simulator.VPX())
	d := s.create("")
	exists := s.attachVolume(d)
	d = s.refresh(d)
	if disks := d.machine().Disks; len(disks) != 2 || disks[1].Label != "orphaned_disk_0" || len(d.input("disks").ArrayValue()) != 1 {
		t.Fatalf("disks: %v, and in the inputs %v", disks, d.input("disks"))
	}
	d = s.update(d, d.inputs, "disks")
	if len(d.machine().Disks) != 2 {
		t.Fatal("an ignored disk was detached")
	}
	d = s.update(d, d.inputs)
	if len(d.machine().Disks) != 1 || !exists() {
		t.Errorf("want the volume detached and kept; disks: %v", d.machine().Disks)
	}
}

func TestDeleteSparesOnlyKnownOrphans(t *testing.T) {
	s := newSite(t, simulator.VPX())
	for _, refreshed := range []bool{false, true} {
		d := s.create("")
		exists := s.attachVolume(d)
		if refreshed {
			d = s.refresh(d)
		}
		check(s.delete(d))
		if exists() != refreshed {
			t.Errorf("refreshed is %t, and the volume's survival %t", refreshed, exists())
		}

		wantError(t, s.delete(d), "no such virtual machine")
		if s.refresh(d).state != nil {
			t.Error("a refresh still finds the VM")
		}
	}
}
