package vcenter_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestAFollowerKeepsOneSessionAndReadsOnlyWhatHasChanged(t *testing.T) {
	t.Parallel()
	const name = "prod-general-1-g1"
	s := vcentertest.New(t)
	s.AddMachine(first, ourID)
	worker := s.AddMachine(name, ourID)
	status, err := json.Marshal(machine.Status{Name: name, InstanceUUID: worker.Config.InstanceUuid, Phase: machine.Joined})
	must.Succeed(t, err)
	setKey(t, s, worker.Self, machine.StatusKey, string(status))

	client := vcenter.New(s.Settings, false)
	follower := client.ClusterVMs("prod", ourID).Follow()
	list := func(all bool) []machine.VM {
		vms, err := follower.List(deadline(t), all)
		must.Succeed(t, err)
		return vms
	}
	workerReads := func() (n int) {
		for _, call := range s.Calls("RetrievePropertiesEx") {
			objects := call.Body.(*types.RetrievePropertiesEx).SpecSet[0].ObjectSet
			if slices.ContainsFunc(objects, func(o types.ObjectSpec) bool { return o.Obj == worker.Self }) {
				n++
			}
		}
		return n
	}
	list(true)
	before := workerReads()
	for range 10 {
		if vms := list(false); len(vms) != 2 {
			t.Fatalf("got %+v", vms)
		}
	}
	if reads := workerReads(); before == 0 || reads != before {
		t.Errorf("a worker that has not changed was read %d times, and then %d", before, reads-before)
	}
	task, err := object.NewVirtualMachine(s.Admin, worker.Self).PowerOff(deadline(t))
	must.Succeed(t, err)
	must.Succeed(t, task.Wait(deadline(t)))
	if vms := list(false); vms[1].PoweredOn {
		t.Errorf("a change was missed: %+v", vms[1])
	}

	s.DropSessionAt(1)
	for i := range 10 {
		list(i%3 == 0)
	}
	must.Succeed(t, fleetOf(s).Destroy(deadline(t), list(false)[1]))
	if vms := list(false); len(vms) != 1 {
		t.Errorf("a VM that is gone is still listed: %+v", vms)
	}
	must.Succeed(t, client.Close(deadline(t)))
	// One login was for the lost session, and one for the destroy.
	if logins, logouts := len(s.Calls("Login")), len(s.Calls("Logout")); logins != 3 || logouts != 1 {
		t.Errorf("got %d logins and %d logouts", logins, logouts)
	}
}
