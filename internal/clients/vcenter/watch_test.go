package vcenter_test

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"
	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

const second = "prod-cp-1-g1"

func setKey(t *testing.T, s *vcentertest.Server, vm types.ManagedObjectReference, key, value string) {
	t.Helper()
	task, err := object.NewVirtualMachine(s.Admin, vm).Reconfigure(deadline(t), types.VirtualMachineConfigSpec{
		ExtraConfig: []types.BaseOptionValue{&types.OptionValue{Key: key, Value: value}},
	})
	must.Succeed(t, err)
	must.Succeed(t, task.Wait(deadline(t)))
}

func TestOneCollectorFollowsVMsAsTheyComeAndGo(t *testing.T) {
	t.Parallel()
	s := vcentertest.New(t)
	fleet := fleetOf(s)
	wantListed(t, fleet)
	one, two := s.AddMachine(first, ourID), s.AddMachine(second, ourID)
	wantListed(t, fleet, one.Self.Value, two.Self.Value)
	if filters := len(s.Calls("CreateContainerView")); filters != 1 {
		t.Errorf("made %d views, want 1", filters)
	}
	must.Succeed(t, fleetOf(s).Destroy(deadline(t), mustGet(t, fleet, first)))
	wantListed(t, fleet, two.Self.Value)
}

func TestMoreVMsThanOneAnswerHoldsAreAllListed(t *testing.T) {
	t.Parallel()
	s := vcentertest.New(t)
	for i := range 120 {
		s.AddMachine(fmt.Sprintf("prod-general-%d-g1", i), ourID)
	}
	if vms, err := fleetOf(s).List(deadline(t), everything); err != nil || len(vms) != 120 {
		t.Errorf("listed %d VMs: %v", len(vms), err)
	}
}

func TestALostAnswerHidesNoVM(t *testing.T) {
	t.Parallel()
	s := vcentertest.New(t)
	fleet := fleetOf(s)
	wantListed(t, fleet)
	vm := s.AddMachine(first, ourID)
	s.FailOnce("WaitForUpdatesEx", &types.InvalidCollectorVersion{})
	wantListed(t, fleet, vm.Self.Value)
}

func TestAMarkIsSeenThoughNoChangeIsTold(t *testing.T) {
	t.Parallel()
	s := vcentertest.New(t)
	clone, fleet := s.AddVM(first, nil), fleetOf(s)
	wantListed(t, fleet)
	address := netip.MustParseAddr("10.20.0.77")
	mark, err := machine.Mark{ClusterID: ourID, Cluster: "prod", Name: first, Address: address}.Encode()
	must.Succeed(t, err)
	clone.Config.ExtraConfig = append(clone.Config.ExtraConfig, &types.OptionValue{Key: machine.MarkKey, Value: mark})
	wantListed(t, fleet, clone.Self.Value)
	if holders, err := fleet.Holders(deadline(t), address); err != nil || len(holders) != 1 || holders[0].String() != first {
		t.Errorf("the address is held by %v: %v", holders, err)
	}
}

func TestOnlyAGuestsOwnNewsEndsItsWait(t *testing.T) {
	t.Parallel()
	s := vcentertest.New(t)
	one, two, fleet := s.AddMachine(first, ourID), s.AddMachine(second, ourID), fleetOf(s)
	vm := mustGet(t, fleet, first)
	waited := func(limit time.Duration) time.Duration {
		start := time.Now()
		must.Succeed(t, fleet.AwaitGuestinfo(deadline(t), vm, limit))
		return time.Since(start)
	}
	setKey(t, s, two.Self, "guestinfo.slipway.status", "boot waiting")
	setKey(t, s, one.Self, "guestinfo.slipway.log", "bGluZQ==")
	if took := waited(time.Second); took < time.Second {
		t.Errorf("woke after %s for nothing", took)
	}
	// Between the read and the wait.
	setKey(t, s, one.Self, "guestinfo.slipway.status", "boot waiting")
	if took := waited(30 * time.Second); took > 10*time.Second {
		t.Errorf("woke only after %s", took)
	}
}

func TestWaitersShareTheirRequests(t *testing.T) {
	t.Parallel()
	s := vcentertest.New(t)
	s.AddMachine(first, ourID)
	fleet := fleetOf(s)
	vm, before := mustGet(t, fleet, first), len(s.Calls("WaitForUpdatesEx"))
	var waiters errgroup.Group
	for range 50 {
		waiters.Go(func() error { return fleet.AwaitGuestinfo(t.Context(), vm, time.Second) })
	}
	must.Succeed(t, waiters.Wait())
	if requests := len(s.Calls("WaitForUpdatesEx")) - before; requests == 0 || requests > 15 {
		t.Errorf("50 waits of a second made %d requests", requests)
	}
}

func TestAMarkFromTheTemplateHidesNoClone(t *testing.T) {
	t.Parallel()
	s := vcentertest.New(t)
	mark := func(name string) string {
		text, err := machine.Mark{ClusterID: ourID, Cluster: "prod", Name: name}.Encode()
		must.Succeed(t, err)
		return text
	}
	clone, fleet := s.AddVM(second, map[string]string{machine.MarkKey: mark(first)}), fleetOf(s)
	wantListed(t, fleet)
	clone.Config.ExtraConfig = []types.BaseOptionValue{&types.OptionValue{Key: machine.MarkKey, Value: mark(second)}}
	if _, found := get(t, fleet, first); found || mustGet(t, fleet, second).Ref != clone.Self.Value {
		t.Errorf("the clone is taken for %s", first)
	}
}
