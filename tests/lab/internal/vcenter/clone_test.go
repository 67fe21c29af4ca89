package vcenter

import (
	"testing"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/tests/lab/internal/site"
)

// cloneTo returns the devices of a new clone in a cluster.
func (f *fixture) cloneTo(source *object.VirtualMachine, name, cluster string, move types.VirtualMachineRelocateDiskMoveOptions) object.VirtualDeviceList {
	f.t.Helper()
	ctx := f.t.Context()
	place := types.VirtualMachineRelocateSpec{Pool: new(f.ref("host/" + cluster + "/Resources")), DiskMoveType: string(move)}
	f.check(f.wait(source.Clone(ctx, f.inventory.templates, name, types.VirtualMachineCloneSpec{Location: place})))
	devices, err := object.NewVirtualMachine(f.api.Client, f.ref("vm/"+name)).Device(ctx)
	f.check(err)
	return devices
}

func TestOnlyASnapshotIsSharedByALinkedClone(t *testing.T) {
	f := newFixture(t)
	template := object.NewVirtualMachine(f.api.Client, f.ref("vm/"+templateName))
	isLinked := func(name string, move types.VirtualMachineRelocateDiskMoveOptions) bool {
		disk := f.cloneTo(template, name, site.Cluster, move).SelectByType(new(types.VirtualDisk))[0]
		return disk.GetVirtualDevice().Backing.(*types.VirtualDiskFlatVer2BackingInfo).Parent != nil
	}
	const sharing = types.VirtualMachineRelocateDiskMoveOptionsMoveAllDiskBackingsAndAllowSharing
	if isLinked("early", sharing) {
		t.Error("a disk is shared although the template has no snapshot")
	}
	f.check(f.wait(template.CreateSnapshot(t.Context(), "base", "", false, false)))
	if linked, full := isLinked("linked", sharing), isLinked("full", ""); !linked || full {
		t.Errorf("with a snapshot, the linked clone shares: %t, and the full one: %t", linked, full)
	}
	f.check(f.Resize(t.Context(), "linked", 4))
	f.check(f.Delete(t.Context(), "linked"))
	if !isLinked("again", sharing) {
		t.Error("the template is of no use after a linked clone's end")
	}
}

func TestACloneLosesAStandardNetworkThatItsHostLacks(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	vm, _ := f.boot("source")
	devices, err := vm.Device(ctx)
	f.check(err)
	card := devices.SelectByType(new(types.VirtualEthernetCard))[0]
	card.GetVirtualDevice().Backing = &types.VirtualEthernetCardNetworkBackingInfo{
		VirtualDeviceDeviceBackingInfo: types.VirtualDeviceDeviceBackingInfo{DeviceName: "VM Network"},
	}
	f.check(vm.EditDevice(ctx, card))
	for cluster, want := range map[string]bool{"Rack B": true, "Rack C": false} {
		card := f.cloneTo(vm, cluster, cluster, "").SelectByType(new(types.VirtualEthernetCard))[0]
		if got := card.GetVirtualDevice().Backing.(*types.VirtualEthernetCardNetworkBackingInfo).Network != nil; got != want {
			t.Errorf("in %s the adapter has its network: %t", cluster, got)
		}
		f.check(object.NewVirtualMachine(f.api.Client, f.ref("vm/"+cluster)).RemoveDevice(ctx, false, card))
	}
}
