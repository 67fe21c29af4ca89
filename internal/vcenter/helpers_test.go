package vcenter_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/machine"
	"github.com/slipway/slipway/internal/must"
	"github.com/slipway/slipway/internal/vcenter"
	"github.com/slipway/slipway/internal/vcenter/vcentertest"
)

const (
	ourID = "ours"
	first = "prod-cp-0-g1"
)

// deadline cuts the client's own patience short.
func deadline(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func everything(machine.Name) bool { return true }

// fleetOf has a new client, so it remembers nothing.
func fleetOf(s *vcentertest.Server) *vcenter.Fleet {
	return vcenter.New(s.Settings, false).Fleet("prod", ourID)
}

func get(t *testing.T, fleet *vcenter.Fleet, text string) (machine.VM, bool) {
	t.Helper()
	name, _ := machine.ParseName("prod", text)
	vm, found, err := fleet.Get(deadline(t), name)
	must.Succeed(t, err)
	return vm, found
}

func mustGet(t *testing.T, fleet *vcenter.Fleet, name string) machine.VM {
	t.Helper()
	vm, found := get(t, fleet, name)
	if !found {
		t.Fatalf("%s was not found", name)
	}
	return vm
}

func wantListed(t *testing.T, fleet *vcenter.Fleet, refs ...string) {
	t.Helper()
	vms, err := fleet.List(deadline(t), everything)
	must.Succeed(t, err)
	var got []string
	for _, vm := range vms {
		got = append(got, vm.Ref)
	}
	if !slices.Equal(got, refs) {
		t.Errorf("listed %v, want %v", got, refs)
	}
}
