package vcenter

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/tests/lab/internal/site"
)

func TestClonesInheritTheTemplateButNotItsIdentity(t *testing.T) {
	f := newFixture(t)
	vm, a := f.boot("a")
	_, b := f.boot("b")
	f.check(f.Delete(t.Context(), "b"))
	f.eventually("b's files are gone", func() bool { return !f.hasFile("] b/") })
	_, again := f.boot("b")

	for _, other := range []Hardware{b.hardware, again.hardware} {
		if other.UUID == a.hardware.UUID || other.MAC == a.hardware.MAC {
			t.Errorf("%+v shares an identity with %+v", other, a.hardware)
		}
	}
	if again.hardware.UUID == b.hardware.UUID {
		t.Error("a new VM with an old name has the old UUID")
	}
	if config := f.read(vm, "config").Config; config.Firmware != "efi" || config.GuestId != "ubuntu64Guest" || a.hardware.Template != templateName {
		t.Errorf("the clone has firmware %q, guest ID %q and image %q", config.Firmware, config.GuestId, a.hardware.Template)
	}
	if disks := f.VMs()[0].Disks; !slices.Equal(disks, []string{"[vsan-1] a/a.vmdk"}) {
		t.Errorf("disks = %q", disks)
	}
	if err := f.wait(f.startClone("a", extraConfig())); !fault.Is(err, new(types.DuplicateName)) {
		t.Errorf("a second VM called a: %v", err)
	}
}

func (f *fixture) hasFile(part string) bool {
	files, err := f.Files()
	f.check(err)
	return slices.ContainsFunc(files, func(path string) bool { return strings.Contains(path, part) })
}

func TestSlowClonesOverlapAndAllFinish(t *testing.T) {
	f := newFixture(t)
	f.SetCloneDelay(2 * time.Second)
	var tasks []*object.Task
	for _, name := range []string{"a", "b", "c", "d"} {
		task, err := f.startClone(name, extraConfig())
		f.check(err)
		tasks = append(tasks, task)
	}
	if vms := f.VMs(); len(vms) > 0 {
		t.Errorf("%d clones ended before the last began", len(vms))
	}
	// All wait on the session's one default collector, as the official plugin does.
	var group errgroup.Group
	for _, task := range tasks {
		group.Go(func() error { return f.waitOnDefaultCollector(task) })
	}
	f.check(group.Wait())
	if vms := f.VMs(); len(vms) != len(tasks) {
		t.Errorf("%d VMs after %d clones", len(vms), len(tasks))
	}
}

// waitOnDefaultCollector returns once a filter on the task exists, and fails if the task is still running then.
func (f *fixture) waitOnDefaultCollector(task *object.Task) error {
	ctx := f.t.Context()
	filter := new(property.WaitFilter).Add(task.Reference(), "Task", []string{"info"})
	if _, err := property.DefaultCollector(f.api.Client).CreateFilter(ctx, filter.CreateFilter); err != nil {
		return err
	}
	var state mo.Task
	if err := task.Properties(ctx, task.Reference(), []string{"info"}, &state); err != nil {
		return err
	}
	if state.Info.State != types.TaskInfoStateSuccess {
		return fmt.Errorf("the filter was created while the task was %s", state.Info.State)
	}
	// The outcome must be told again, although an earlier wait has been told it.
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return errors.Join(task.WaitEx(ctx), task.WaitEx(ctx))
}

func TestReconfigure(t *testing.T) {
	f := newFixture(t)
	vm, _ := f.boot("a", "slipway.machine", "m1", "guestinfo.old", "x")
	spec := extraConfig("guestinfo.old", "", "guestinfo.absent", "")
	spec.SwapPlacement = "hostLocal"
	f.check(f.wait(vm.Reconfigure(t.Context(), spec)))

	if left := f.VMs()[0].Guestinfo; len(left) > 0 {
		t.Errorf("empty values left %v", left)
	}
	if got := f.read(vm, "config").Config.SwapPlacement; got != "hostLocal" {
		t.Errorf("swap placement = %q", got)
	}
	var content []types.ObjectContent
	f.check(f.api.RetrieveOne(t.Context(), vm.Reference(), []string{`config.extraConfig["slipway.machine"]`}, &content))
	if option, _ := content[0].PropSet[0].Val.(types.OptionValue); option.Value != "m1" {
		t.Errorf("the keyed property is %#v", content[0].PropSet[0].Val)
	}
}

func TestGuestinfoIsSharedUnlessHiddenAndAlwaysRecorded(t *testing.T) {
	f := newFixture(t)
	vm, guest := f.boot("a", "guestinfo.in", "1", "other", "no guestinfo")
	seen := func(key string) string { return f.seen(vm, key) }
	f.SetLag(0)

	guest.Set("guestinfo.out", "2")
	if guest.Get("guestinfo.in") != "1" || seen("guestinfo.out") != "2" {
		t.Error("the guest and the API do not see each other's keys")
	}
	f.HideGuestKeys(true)
	guest.Set("guestinfo.hidden", "3")
	if seen("guestinfo.hidden") != "" || guest.Get("guestinfo.hidden") != "3" {
		t.Error("a hidden key must be visible to the guest alone")
	}
	f.check(f.wait(vm.Reconfigure(t.Context(), extraConfig("guestinfo.hidden", "4"))))
	if got := guest.Get("guestinfo.hidden"); got != "4" {
		t.Errorf("after the API wrote 4, the guest reads %q", got)
	}

	f.check(f.Delete(t.Context(), "a"))
	want := []Write{{"a", "guestinfo.in", "1"}, {"a", "guestinfo.out", "2"}, {"a", "guestinfo.hidden", "3"}, {"a", "guestinfo.hidden", "4"}}
	if got := f.History(); !slices.Equal(got, want) {
		t.Errorf("history = %v, want %v", got, want)
	}
}

func TestPower(t *testing.T) {
	f := newFixture(t)
	vm, first := f.boot("a")
	f.eventually("Tools reports", func() bool { return f.VMs()[0].Address == "10.20.0.30" })
	if guest := f.read(vm, "guest").Guest; guest.HostName != "a" || len(guest.Net) != 1 || guest.Net[0].MacAddress != first.hardware.MAC {
		t.Errorf("Tools reports %q with the cards %+v", guest.HostName, guest.Net)
	}
	f.check(vm.ShutdownGuest(t.Context()))
	f.eventually("the VM is off", func() bool { return f.VMs()[0].PowerState == "poweredOff" })
	if first.killed || f.VMs()[0].Address != "" {
		t.Errorf("after a shutdown: killed = %t, VM = %+v", first.killed, f.VMs()[0])
	}

	f.check(f.wait(vm.PowerOn(t.Context())))
	second := <-f.started
	f.check(f.wait(vm.PowerOff(t.Context())))
	if !second.killed || !reflect.DeepEqual(second.hardware, first.hardware) || f.VMs()[0].Boots != 2 || len(f.erased) > 0 {
		t.Errorf("after a power cycle: killed = %t, hardware = %+v, VM = %+v", second.killed, second.hardware, f.VMs()[0])
	}
	f.check(f.wait(vm.Destroy(t.Context())))
	if len(f.erased) != 1 {
		t.Error("destroying the VM did not erase its guest's disk")
	}
}

func TestDestroyTakesAttachedDisksAndSparesDetachedOnes(t *testing.T) {
	f := newFixture(t)
	vm, _ := f.boot("a")
	detached, err := f.AttachDisk(t.Context(), "a")
	f.check(err)
	attached, err := f.AttachDisk(t.Context(), "a")
	f.check(err)
	devices, err := vm.Device(t.Context())
	f.check(err)
	f.check(vm.RemoveDevice(t.Context(), true, devices.SelectByType(new(types.VirtualDisk))[1]))

	f.check(f.Delete(t.Context(), "a"))
	f.eventually("the VM's files are gone", func() bool { return !f.hasFile("] a/") })
	if f.hasFile(attached) || !f.hasFile(detached) {
		t.Errorf("attached disk left = %t, detached disk left = %t", f.hasFile(attached), f.hasFile(detached))
	}
}

func TestSessionsAndAbsence(t *testing.T) {
	f := newFixture(t)
	if _, err := f.login(site.User, "wrong"); !fault.Is(err, new(types.InvalidLogin)) {
		t.Errorf("login with a wrong password: %v", err)
	}
	vm, guest := f.boot("a", "guestinfo.in", "1")
	reachable := func() bool { _, err := vm.PowerState(t.Context()); return err == nil }

	f.check(f.Away(time.Hour))
	if reachable() || guest.Get("guestinfo.in") != "1" {
		t.Error("while vCenter is away the API must fail, and guests must not")
	}
	f.check(f.Away(time.Millisecond))
	f.eventually("the old session works again", reachable)

	f.check(f.DropSessions(t.Context()))
	if _, err := vm.PowerState(t.Context()); !fault.Is(err, new(types.NotAuthenticated)) {
		t.Errorf("a dropped session: %v", err)
	}
	_, err := f.login(site.User, site.Password)
	f.check(err)
}
