package vcenter_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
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
func fleetOf(s *vcentertest.Server) *vcenter.ClusterVMs {
	return vcenter.New(s.Settings, false).ClusterVMs("prod", ourID)
}

func get(t *testing.T, fleet *vcenter.ClusterVMs, text string) (machine.VM, bool) {
	t.Helper()
	name, _ := machine.ParseName("prod", text)
	vm, found, err := fleet.Get(deadline(t), name)
	must.Succeed(t, err)
	return vm, found
}

func mustGet(t *testing.T, fleet *vcenter.ClusterVMs, name string) machine.VM {
	t.Helper()
	vm, found := get(t, fleet, name)
	if !found {
		t.Fatalf("%s was not found", name)
	}
	return vm
}

func wantListed(t *testing.T, fleet *vcenter.ClusterVMs, refs ...string) {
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

// initializing is the request of an update that makes every machine.
func initializing(t *testing.T, edits ...func(*spec.Cluster)) vcenter.Request {
	t.Helper()
	request := vcenter.Request{Cluster: spectest.Cluster(t, edits...), ID: ourID}
	for _, pool := range request.Cluster.Pools() {
		for index := range *pool.Replicas {
			request.NewVMs = append(request.NewVMs, vcenter.NewVM{Name: named(pool.Name, index, 1)})
		}
	}
	return request
}

func named(pool string, index, generation int) machine.Name {
	return machine.Name{Cluster: "prod", Slot: machine.Slot{Pool: pool, Index: index}, Generation: generation}
}

// preflight fails the test if it changes anything, or leaves its session open.
func preflight(t *testing.T, s *vcentertest.Server, request vcenter.Request) vcenter.Report {
	t.Helper()
	changes, logouts, client := s.Changes(), len(s.Calls("Logout")), vcenter.New(s.Settings, false)
	var err error
	request.VMRefs, err = client.ClusterVMs("prod", ourID).Survey(deadline(t))
	must.Succeed(t, err)
	report, err := client.Preflight(deadline(t), request)
	must.Succeed(t, errors.Join(err, client.Close(deadline(t))))
	if after := s.Changes(); !slices.Equal(after, changes) || len(s.Calls("Logout")) == logouts {
		t.Errorf("the preflight called %v, or did not log out", after[len(changes):])
	}
	return report
}

func wantWarning(t *testing.T, report vcenter.Report, parts ...string) {
	t.Helper()
	must.Succeed(t, report.Problems.Err())
	must.Fail(t, errors.New(strings.Join(report.Warnings, "\n")), parts...)
}

func general(edit func(*spec.WorkerPool)) func(*spec.Cluster) { return spectest.Pool("general", edit) }

func from(image spec.Image) func(*spec.Cluster) { return func(c *spec.Cluster) { c.Image = image } }

// onHost is from for a standalone host.
func onHost(image spec.Image) func(*spec.Cluster) {
	return func(c *spec.Cluster) { c.Image, c.Placement = image, spec.Placement{Datastore: "ds1"} }
}
