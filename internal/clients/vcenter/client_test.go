package vcenter_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestALostSessionDoesNotMakeAKnownVMLookGone(t *testing.T) {
	t.Parallel()
	s := vcentertest.New(t)
	s.AddMachine(first, ourID)
	fleet := fleetOf(s)
	mustGet(t, fleet, first)

	s.DropSessionAt(1)
	vm := mustGet(t, fleet, first)
	s.DropSessionAt(1)
	must.Succeed(t, fleet.Destroy(deadline(t), vm))
	if left := s.VMs(); len(left) > 0 {
		t.Errorf("Destroy succeeded and left %v", left)
	}
}

func TestAShortOutageIsWaitedOutAndALongOneIsAnError(t *testing.T) {
	t.Parallel()
	s := vcentertest.New(t)
	vm := s.AddMachine(first, ourID)
	fleet := fleetOf(s)
	wantListed(t, fleet, vm.Self.Value)

	s.GoAway(1)
	wantListed(t, fleet, vm.Self.Value)

	s.GoAway(math.MaxInt)
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err := fleet.List(ctx, everything)
	must.Fail(t, err, "timed out", "vCenter")
}

func TestOnlyAServerThatIsKnownToExistIsWaitedFor(t *testing.T) {
	t.Parallel()
	s := vcentertest.New(t)
	vm := s.AddMachine(first, ourID)

	s.GoAway(1)
	_, err := fleetOf(s).List(deadline(t), everything)
	must.Fail(t, err, spec.ServerField, "503")

	s.GoAway(1)
	wantListed(t, vcenter.New(s.Settings, true).ClusterVMs("prod", ourID), vm.Self.Value)
}

func TestAWrongPasswordIsTriedOnceAndNeverPrinted(t *testing.T) {
	s := vcentertest.New(t)
	settings := s.Settings
	settings.Password = "Red0g-mistyped"
	fleet := vcenter.New(settings, true).ClusterVMs("prod", ourID)
	for range 3 {
		_, err := fleet.Survey(deadline(t))
		must.Fail(t, err, "vsphere:password", settings.User)
		if text := fmt.Sprintf("%v %#v", err, err); strings.Contains(text, settings.Password) {
			t.Errorf("the password is in %s", text)
		}
	}
	if logins := len(s.Calls("Login")); logins != 1 {
		t.Errorf("tried %d logins, which could lock the account", logins)
	}
}

func TestAnUntrustedServerIsSentNoPassword(t *testing.T) {
	s := vcentertest.New(t)
	settings := s.Settings
	settings.Insecure = false
	_, err := vcenter.New(settings, true).ClusterVMs("prod", ourID).Survey(deadline(t))
	must.Fail(t, err, "certificate", "vcenter.ca", "vcenter.thumbprint")
	if len(s.Calls("Login")) > 0 {
		t.Error("it logged in")
	}
}

func TestOneSessionServesAllCallsAndCloseEndsIt(t *testing.T) {
	s := vcentertest.New(t)
	client := vcenter.New(s.Settings, false)
	must.Succeed(t, client.Close(deadline(t)))
	for range 2 {
		wantListed(t, client.ClusterVMs("prod", ourID))
	}
	for range 2 {
		must.Succeed(t, client.Close(deadline(t)))
	}
	for method, want := range map[string]int{"Login": 1, "Logout": 1, "CreateContainerView": 1} {
		if got := len(s.Calls(method)); got != want {
			t.Errorf("%d calls of %s, want %d", got, method, want)
		}
	}
}
