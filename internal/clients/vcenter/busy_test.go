package vcenter_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/clients/ova/ovatest"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestEveryChangeOfAVMOutlastsABusyMoment(t *testing.T) {
	t.Parallel()
	for method, busy := range map[string]types.BaseMethodFault{
		"ReconfigVM_Task": &types.InvalidState{},
		"ShutdownGuest":   &types.InvalidState{},
		"PowerOffVM_Task": &types.HostNotConnected{},
		"Destroy_Task":    &types.MethodDisabled{},
	} {
		t.Run(fmt.Sprintf("%s %T", method, busy), func(t *testing.T) {
			t.Parallel()
			s := vcentertest.New(t)
			s.AddMachine(first, ourID)
			fleet := fleetOf(s)
			vm := mustGet(t, fleet, first)
			s.FailOnce(method, busy)
			must.Succeed(t, fleet.Save(deadline(t), vm, nil))
			if method == "ShutdownGuest" {
				must.Succeed(t, fleet.ShutDown(deadline(t), vm))
			}
			must.Succeed(t, fleet.Destroy(deadline(t), vm))
			if calls := len(s.Calls(method)); calls < 2 || s.VMs() != nil {
				t.Errorf("%d calls leave %v", calls, s.VMs())
			}
		})
	}
}

func TestABusyImportIsNotUploadedAgain(t *testing.T) {
	t.Parallel()
	for _, method := range []string{"ReconfigVM_Task", "MarkAsTemplate"} {
		s := vcentertest.New(t)
		stage := stager(t, s, initializing(t, from(spec.Image{OVA: ovatest.Write(t, ovatest.Pack(t))})))
		s.FailOnce(method, &types.InvalidState{})
		_, err := stage(0)
		must.Succeed(t, err)
		if len(s.Calls("ImportVApp")) != 1 {
			t.Errorf("a busy %s made %d imports", method, len(s.Calls("ImportVApp")))
		}
	}
}

func TestAVMThatStaysBusyIsGivenUp(t *testing.T) {
	t.Parallel()
	s := vcentertest.New(t)
	s.AddMachine(first, ourID)
	client := vcenter.New(s.Settings, false)
	client.SetBusyTimeout(time.Millisecond)
	fleet := client.ClusterVMs("prod", ourID)
	vm := mustGet(t, fleet, first)
	s.Intercept(func(call *simulator.Method) (mo.Reference, types.BaseMethodFault) {
		if call.Name == "ReconfigVM_Task" {
			return nil, &types.InvalidState{}
		}
		return nil, nil
	})
	must.Fail(t, fleet.Save(deadline(t), vm, nil), first, "still so after 1ms", "InvalidState")
}
