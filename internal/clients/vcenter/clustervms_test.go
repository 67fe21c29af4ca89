package vcenter_test

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

// join records a status, which ties the mark to this very VM.
func join(t *testing.T, s *vcentertest.Server, name string) {
	t.Helper()
	fleet := fleetOf(s)
	vm := mustGet(t, fleet, name)
	vm.Status.Phase = machine.Joined
	must.Succeed(t, fleet.Save(deadline(t), vm, nil))
}

func TestARenamedVMIsFoundByItsMarkAndItsCopyIsNot(t *testing.T) {
	s := vcentertest.New(t)
	original := s.AddMachine(first, ourID)
	join(t, s, first)
	s.AddCopy("restored from backup", original)
	s.Rename(original.Self, "do not touch")

	wantListed(t, fleetOf(s), original.Self.Value)
	if vm := mustGet(t, fleetOf(s), first); vm.Ref != original.Self.Value || vm.Status.Phase != machine.Joined {
		t.Errorf("got %+v, want the joined %s", vm, original.Self.Value)
	}
}

func TestACopyUnderTheSameNameIsNeverTakenForTheMachine(t *testing.T) {
	s := vcentertest.New(t)
	original := s.AddMachine(first, ourID)
	s.AddCopy(first, original)
	_, err := fleetOf(s).List(deadline(t), everything)
	must.Fail(t, err, "two VMs", first)
}

func TestACopyOfAJoinedMachineIsIgnoredAndNeverInherits(t *testing.T) {
	s := vcentertest.New(t)
	original := s.AddMachine(first, ourID)
	join(t, s, first)
	s.AddCopy(first, original)
	fleet := fleetOf(s)
	wantListed(t, fleet, original.Self.Value)

	must.Succeed(t, fleet.Destroy(deadline(t), mustGet(t, fleet, first)))
	_, err := fleet.List(deadline(t), everything)
	must.Fail(t, err, "is a copy", first)
}

func TestOtherPeoplesVMsAreSurveyedButNotOurs(t *testing.T) {
	s := vcentertest.New(t)
	s.AddMachine("prod-cp-0-g1", "another cluster of the same name")
	s.PowerOn(s.AddVM("prod-cp-1-g1", nil))
	s.AddMachine("prod-cp-2-g1", ourID).Config.Template = true
	s.AddVM("production-database", nil)
	fleet := fleetOf(s)

	wantListed(t, fleet)
	vmRefs, err := fleet.Survey(deadline(t))
	must.Succeed(t, err)
	if len(vmRefs) != 3 {
		t.Fatalf("surveyed %v, want the three that are named like machines", vmRefs)
	}
	for _, vmRef := range vmRefs {
		if _, found := get(t, fleet, vmRef.Name.String()); found {
			t.Errorf("%s is taken for ours", vmRef.Name)
		}
	}
}

func TestAnInterruptedCloneIsFoundByNameButNotListed(t *testing.T) {
	s := vcentertest.New(t)
	clone := s.AddVM(first, nil)
	wantListed(t, fleetOf(s))
	if vm := mustGet(t, fleetOf(s), first); vm.Ref != clone.Self.Value || vm.Status.Phase != machine.Cloned {
		t.Errorf("got %+v, want the clone %s", vm, clone.Self.Value)
	}
}

func TestAStatusInheritedFromTheTemplateIsIgnored(t *testing.T) {
	s := vcentertest.New(t)
	s.AddVM(first, map[string]string{machine.StatusKey: `{"name": "old-cp-0-g7", "phase": "joined", "founder": true}`})
	if status := mustGet(t, fleetOf(s), first).Status; status.Phase != machine.Cloned || status.RunsInit {
		t.Errorf("got %+v, want a fresh status", status)
	}
}

func TestAVMOnLostStorageIsNotTakenForGone(t *testing.T) {
	s := vcentertest.New(t)
	vm := s.AddMachine(first, ourID)
	vm.Config.ExtraConfig, vm.Runtime.ConnectionState = nil, types.VirtualMachineConnectionStateInaccessible
	_, err := fleetOf(s).List(deadline(t), everything)
	must.Fail(t, err, first, "inaccessible")
}

func TestACloneUnderWayStopsNoOtherMachine(t *testing.T) {
	s := vcentertest.New(t)
	s.AddVM(first, nil).Runtime.ConnectionState = types.VirtualMachineConnectionStateDisconnected
	fleet := fleetOf(s)
	name, _ := machine.ParseName("prod", first)
	fleet.Expect(name)
	if vms, err := fleet.List(deadline(t), everything); err != nil || len(vms) > 0 {
		t.Errorf("got %v and %v, want neither", vms, err)
	}
}

func TestAddressesComeFromTheVirtualAdapterAlone(t *testing.T) {
	s := vcentertest.New(t)
	s.AddMachine(first, ourID).Guest.Net = []types.GuestNicInfo{
		{DeviceConfigId: -1, IpAddress: []string{"10.244.0.1"}},
		{DeviceConfigId: 4001, IpAddress: []string{"10.29.0.21"}},
		{DeviceConfigId: 4000, IpAddress: []string{"fe80::1", "169.254.3.4", "10.20.0.21"}},
	}
	want := []netip.Addr{netip.MustParseAddr("10.20.0.21")}
	if got := mustGet(t, fleetOf(s), first).GuestAddresses; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestARestoredVMIsTakenBackOnlyByItsOwnInstanceUUID(t *testing.T) {
	s := vcentertest.New(t)
	original := s.AddMachine(first, ourID)
	join(t, s, first)
	restored, fleet := s.AddCopy(first, original), fleetOf(s)
	must.Succeed(t, fleet.Destroy(deadline(t), mustGet(t, fleet, first)))
	_, err := fleet.List(deadline(t), everything)
	must.Fail(t, err, machine.TakeBackKey+"="+restored.Config.InstanceUuid)

	restored.Config.ExtraConfig = append(restored.Config.ExtraConfig,
		&types.OptionValue{Key: machine.TakeBackKey, Value: restored.Config.InstanceUuid})
	s.AddCopy(first, restored)
	wantListed(t, fleetOf(s), restored.Self.Value)
	if vm := mustGet(t, fleet, first); !vm.TakenBack || vm.Status.Phase != machine.Joined {
		t.Errorf("got %+v", vm)
	}
}

func TestAVMThatIsSetAsideKeepsItsDiskAndIsNobodys(t *testing.T) {
	s := vcentertest.New(t)
	original := s.AddMachine(first, ourID)
	s.AddDisk(original, 1, "[ds1] volume.vmdk")
	original.Config.Hardware.Device = append(original.Config.Hardware.Device, &types.VirtualVmxnet3{})
	join(t, s, first)
	fleet := fleetOf(s)
	vm := mustGet(t, fleet, first)
	must.Fail(t, fleet.SetAside(deadline(t), vm), "not powered off")
	must.Succeed(t, fleet.PowerOff(deadline(t), vm))
	must.Succeed(t, fleet.SetAside(deadline(t), vm))

	devices := object.VirtualDeviceList(original.Config.Hardware.Device)
	if len(devices.SelectByType((*types.VirtualEthernetCard)(nil))) > 0 || len(devices.SelectByType((*types.VirtualDisk)(nil))) != 1 {
		t.Errorf("it has %v", devices)
	}
	vmRefs, err := fleet.Survey(deadline(t))
	if _, found := get(t, fleet, first); err != nil || found || len(vmRefs) > 0 || !slices.Equal(s.VMs(), []string{first + "-set-aside"}) {
		t.Errorf("vCenter holds %v, of which %v are surveyed (%v)", s.VMs(), vmRefs, err)
	}
}
