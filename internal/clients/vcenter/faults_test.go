package vcenter_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/testutil/must"
)

// A listing makes a view, a collector and a filter, asks the collector and reads the VMs.
func TestASessionLostAtAnyRequestOfAListingIsReopened(t *testing.T) {
	for request := 1; request <= 5; request++ {
		t.Run(fmt.Sprint(request), func(t *testing.T) {
			t.Parallel()
			s := vcentertest.New(t)
			vm := s.AddMachine(first, ourID)
			s.DropSessionAt(request)
			wantListed(t, fleetOf(s), vm.Self.Value)
			if logins := len(s.Calls("Login")); logins != 2 {
				t.Errorf("logged in %d times, want 2", logins)
			}
		})
	}
}

// vCenter fails a whole retrieval when any VM in the view is deleted, or half created, at that moment.
func TestAForeignVMVanishingDuringAListingIsNoFailure(t *testing.T) {
	t.Parallel()
	s := vcentertest.New(t)
	vm := s.AddMachine(first, ourID)
	for _, method := range []string{"WaitForUpdatesEx", "RetrievePropertiesEx"} {
		s.FailOnce(method, &types.ManagedObjectNotFound{Obj: types.ManagedObjectReference{Type: "VirtualMachine", Value: "vm-999"}})
		wantListed(t, fleetOf(s), vm.Self.Value)
	}
}

// cannedCollector answers every retrieval with one object.
type cannedCollector struct {
	types.ManagedObjectReference
	object types.ObjectContent
}

func (c *cannedCollector) RetrievePropertiesEx(*types.RetrievePropertiesEx) soap.HasFault {
	return &methods.RetrievePropertiesExBody{Res: &types.RetrievePropertiesExResponse{
		Returnval: &types.RetrieveResult{Objects: []types.ObjectContent{c.object}},
	}}
}

func TestAMarkThatVCenterFailsToReadIsNotAnAbsentOne(t *testing.T) {
	t.Parallel()
	s := vcentertest.New(t)
	vm := s.AddVM(first, nil)
	s.Intercept(func(call *simulator.Method) (mo.Reference, types.BaseMethodFault) {
		if call.Name != "RetrievePropertiesEx" {
			return nil, nil
		}
		// The simulator prefers the session's own collector to a hook's, unless the call names neither.
		call.This.Value = "canned"
		return &cannedCollector{call.This, types.ObjectContent{
			Obj:     vm.Self,
			PropSet: []types.DynamicProperty{{Name: "name", Val: first}},
			MissingSet: []types.MissingProperty{{
				Path: `config.extraConfig["slipway.machine"]`, Fault: types.LocalizedMethodFault{Fault: &types.SystemError{}},
			}},
		}}, nil
	})
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	_, err := fleetOf(s).List(ctx, everything)
	must.Fail(t, err, "fails to read")
}

// A snapshot keeps hold of a disk that has been detached since, and destroying the VM deletes it too.
func TestAVMIsNotDestroyedWhileASnapshotHoldsAForeignDisk(t *testing.T) {
	s := vcentertest.New(t)
	vm := s.AddMachine(first, ourID)
	s.AddDisk(vm, 1, "[ds1] data.vmdk")
	task, err := object.NewVirtualMachine(s.Admin, vm.Self).CreateSnapshot(deadline(t), "backup", "", false, false)
	must.Succeed(t, err)
	must.Succeed(t, task.Wait(deadline(t)))

	fleet := fleetOf(s)
	err = fleet.Destroy(deadline(t), mustGet(t, fleet, first))
	must.Fail(t, err, `its snapshot "backup" holds a disk`)
	if len(s.Calls("Destroy_Task")) > 0 {
		t.Error("destroyed the VM with its snapshot")
	}
}

// The plugin hands the folder's path to govmomi's finder.
func TestThePluginFindsTheFolderThatWasResolved(t *testing.T) {
	s := vcentertest.New(t)
	for _, name := range []string{"Kube Nodes", "kube [prod]", "100% flash", "dev/test"} {
		edit := nameAll(s, name)
		site, problems := resolve(t, s, edit)
		must.Succeed(t, problems.Err())
		s.Rename(s.Datacenter, "dc1")
		if folder, err := find.NewFinder(s.Admin).Folder(deadline(t), "/dc1/vm/"+site.Folder); err != nil || folder.Reference() != s.Folder {
			t.Errorf("%q became %q, which finds %v: %v", name, site.Folder, folder, err)
		}
	}
}
