package vcenter

import (
	"maps"
	"strconv"
	"testing"
	"time"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/vim25/types"
)

func TestWhatAGuestWritesShowsLaterAndInOrder(t *testing.T) {
	f := newFixture(t)
	vm, guest := f.boot("a")
	start := time.Now()
	for _, value := range []string{"1", "2", "3"} {
		guest.Set("guestinfo.step", value)
	}
	guest.Set("guestinfo.end", "yes")
	if got := guest.Get("guestinfo.step"); got != "3" {
		t.Errorf("the guest reads back %q", got)
	}
	f.eventually("the last key shows", func() bool { return f.seen(vm, "guestinfo.end") != "" })
	if took, step := time.Since(start), f.seen(vm, "guestinfo.step"); took < defaultLag || step != "3" {
		t.Errorf("after %v the API shows the step %q", took, step)
	}
}

func TestAWriteThroughTheAPIIsNotUndoneByAnOlderOneOfTheGuest(t *testing.T) {
	f := newFixture(t)
	vm, guest := f.boot("a")
	guest.Set("guestinfo.key", "guest")
	guest.Set("guestinfo.end", "yes")
	f.check(f.wait(vm.Reconfigure(t.Context(), extraConfig("guestinfo.key", "api"))))
	f.eventually("the last key shows", func() bool { return f.seen(vm, "guestinfo.end") != "" })
	if api, own := f.seen(vm, "guestinfo.key"), guest.Get("guestinfo.key"); api != "api" || own != "api" {
		t.Errorf("the API shows %q and the guest reads %q", api, own)
	}
}

func TestGuestinfoWrittenWhileRunningIsLostAtPowerOff(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	vm, guest := f.boot("a", "guestinfo.kept", "1", "guestinfo.changed", "1")
	f.check(f.wait(vm.Reconfigure(ctx, extraConfig("guestinfo.changed", "2", "guestinfo.api", "2", "mark", "2"))))
	guest.Set("guestinfo.guest", "2")
	f.eventually("the guest's key shows", func() bool { return f.seen(vm, "guestinfo.guest") != "" })

	guest.reboots = true
	guest.stop(false)
	guest = <-f.started
	if got := guest.Get("guestinfo.guest"); got != "2" {
		t.Errorf("after a reboot the guest's key is %q", got)
	}

	guest.Set("guestinfo.lagging", "2")
	f.check(f.PowerOff(ctx, "a"))
	f.check(f.wait(vm.Reconfigure(ctx, extraConfig("guestinfo.api", "while off"))))
	f.check(f.PowerOn(ctx, "a"))
	if got := (<-f.started).Get("guestinfo.lagging"); got != "" {
		t.Errorf("a key that had not shown yet is still %q", got)
	}
	f.check(f.PowerOff(ctx, "a"))
	want := map[string]string{"guestinfo.kept": "1", "guestinfo.api": "while off"}
	if left := f.VMs()[0]; !maps.Equal(left.Guestinfo, want) || left.ExtraConfig["mark"] != "2" {
		t.Errorf("left are %v, want %v and the mark", left.ExtraConfig, want)
	}
}

func TestABusyVMRefusesReconfigurationForASpell(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	vm, _ := f.boot("a")
	write := func() error { return f.wait(vm.Reconfigure(ctx, extraConfig("key", "1"))) }

	f.SetBusy(Busy{Fraction: 1, Spell: time.Hour})
	for range 2 {
		if err := write(); !fault.Is(err, new(types.InvalidState)) || f.seen(vm, "key") != "" {
			t.Fatalf("a busy VM answered %v", err)
		}
	}
	f.check(f.Resize(ctx, "a", 4))
	f.check(f.PowerOff(ctx, "a"))
	f.check(write())

	f.check(f.PowerOn(ctx, "a"))
	f.SetBusy(Busy{Fraction: 1, Spell: 50 * time.Millisecond})
	if write() == nil {
		t.Error("the VM was not busy")
	}
	f.eventually("the spell is over", func() bool { return write() == nil })
}

func TestSomeReconfigurationsFindTheirVMBusyByDefault(t *testing.T) {
	f, busy := newDefaultFixture(t), 0
	for i := range 1000 {
		if f.migrations.refuses(types.ManagedObjectReference{Value: strconv.Itoa(i)}) {
			busy++
		}
	}
	if busy < 25 || busy > 75 {
		t.Errorf("%d of 1000 VMs were busy", busy)
	}
}
