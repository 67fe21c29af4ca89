package vcenter_test

import (
	"slices"
	"testing"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestSaveWritesAndErasesGuestinfo(t *testing.T) {
	s := vcentertest.New(t)
	s.AddMachine(first, ourID)
	fleet := fleetOf(s)
	for _, value := range []string{"sealed", ""} {
		must.Succeed(t, fleet.Save(deadline(t), mustGet(t, fleet, first), map[string]string{"guestinfo.payload": value}))
		if got := mustGet(t, fleet, first).Guestinfo["guestinfo.payload"]; got != value {
			t.Errorf("read %q back, want %q", got, value)
		}
	}
}

// vCenter deletes every disk that a VM holds, so a volume that is slow to detach would go with its node.
func TestDestroySparesADiskThatTheVMWasNotMadeWith(t *testing.T) {
	for name, attach := range map[string]func(*vcentertest.Server, *simulator.VirtualMachine){
		"in another directory": func(s *vcentertest.Server, vm *simulator.VirtualMachine) { s.AddDisk(vm, 1, "[ds1] data.vmdk") },
		"in the VM's directory": func(s *vcentertest.Server, vm *simulator.VirtualMachine) {
			s.AddDisk(vm, 1, vcentertest.Beside(vm, "data.vmdk"))
		},
		// The next two lie in the place of the VM's own disk, so that the place cannot give them away.
		"in another directory and the first place": func(s *vcentertest.Server, vm *simulator.VirtualMachine) {
			s.AddDisk(vm, 1, "[ds1] data.vmdk").UnitNumber = new(int32(0))
		},
		"a first-class disk": func(s *vcentertest.Server, vm *simulator.VirtualMachine) {
			disk := s.AddDisk(vm, 1, vcentertest.Beside(vm, "volume.vmdk"))
			disk.UnitNumber, disk.VDiskId = new(int32(0)), &types.ID{Id: "volume"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := vcentertest.New(t)
			vm := s.AddMachine(first, ourID)
			want := []string{vcentertest.Beside(vm, "root.vmdk")}
			attach(s, vm)
			fleet := fleetOf(s)
			must.Succeed(t, fleet.Destroy(deadline(t), mustGet(t, fleet, first)))
			if got := s.DeletedDisks(); !slices.Equal(got, want) || len(s.VMs()) > 0 {
				t.Errorf("deleted %v and left the VMs %v, want %v and none", got, s.VMs(), want)
			}
		})
	}
}

func TestAVMWhoseForeignDiskWillNotDetachStays(t *testing.T) {
	s := vcentertest.New(t)
	s.AddDisk(s.AddMachine(first, ourID), 1, "[ds1] data.vmdk")
	fleet := fleetOf(s)
	s.FailOnce("ReconfigVM_Task", &types.FileLocked{})
	must.Fail(t, fleet.Destroy(deadline(t), mustGet(t, fleet, first)), first, "detaching")
	if deleted := s.DeletedDisks(); len(deleted) > 0 {
		t.Errorf("deleted %v", deleted)
	}
}

func TestAnUnmarkedCloneGoesWithAllOfTheTemplatesDisks(t *testing.T) {
	s := vcentertest.New(t)
	clone := s.AddVM(first, nil)
	want := []string{vcentertest.Beside(clone, "root.vmdk"), vcentertest.Beside(clone, "var.vmdk")}
	s.AddDisk(clone, 3, want[1])
	fleet := fleetOf(s)
	must.Succeed(t, fleet.Destroy(deadline(t), mustGet(t, fleet, first)))
	if got := s.DeletedDisks(); !slices.Equal(got, want) {
		t.Errorf("deleted %v, want %v", got, want)
	}
}

func TestWhatIsAlreadyDoneSucceeds(t *testing.T) {
	t.Parallel()
	s := vcentertest.New(t)
	s.AddMachine(first, ourID)
	fleet := fleetOf(s)
	vm := mustGet(t, fleet, first)
	for range 2 {
		must.Succeed(t, fleet.PowerOff(deadline(t), vm))
	}
	if mustGet(t, fleet, first).PoweredOn {
		t.Error("the VM still runs")
	}
	for range 2 {
		must.Succeed(t, fleet.Destroy(deadline(t), vm))
	}
	must.Succeed(t, fleet.PowerOff(deadline(t), vm))
	if _, found := get(t, fleet, first); found {
		t.Error("the VM is still found")
	}
	must.Fail(t, fleet.Save(deadline(t), vm, nil), first)
}

func TestAVMThatAnotherTaskHoldsIsWaitedFor(t *testing.T) {
	t.Parallel()
	s := vcentertest.New(t)
	s.AddMachine(first, ourID)
	fleet := fleetOf(s)
	s.FailOnce("PowerOffVM_Task", &types.TaskInProgress{})
	must.Succeed(t, fleet.PowerOff(deadline(t), mustGet(t, fleet, first)))
	if mustGet(t, fleet, first).PoweredOn {
		t.Error("the VM still runs")
	}
}
