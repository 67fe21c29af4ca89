package provider_test

import (
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestADriversCommandsFollowTheServingNodesAndStayOutOfState(t *testing.T) {
	const name, address, stray = "prod-cp-0-g1", "10.20.0.20", "10.20.0.99"
	w, dir := newWorld(t), t.TempDir()
	plain := properties(t, w.behindADriver())
	w.addMachine(name, machine.Joined)
	w.editStatus(name, func(status *machine.Status) { status.Address = netip.MustParseAddr(address) })
	must.Succeed(t, os.WriteFile(filepath.Join(dir, stray), nil, 0o600))
	commands := property.New(properties(t, balancer.Commands{
		List:     []string{"ls"},
		Admit:    []string{"sh", "-c", `[ "$TOKEN" = right ] && touch "$SLIPWAY_ADDRESS"`},
		Withdraw: []string{"sh", "-c", `rm "$SLIPWAY_ADDRESS"`},
		Pools:    []string{"cp"}, Env: map[string]string{"TOKEN": "right"}, Dir: dir, Timeout: time.Minute,
	})).WithSecret(true)

	// run begins an update, and returns the inputs that the engine goes on with.
	run := func(members property.Value) (p.Provider, property.Map) {
		instance := w.lifecycle(true)
		checked, err := instance.Check(w.ctx, p.CheckRequest{Urn: urn(wire.APIEndpointType), Inputs: plain.Set(wire.MembersField, members)})
		must.Succeed(t, err)
		if _, kept := checked.Inputs.GetOk(wire.MembersField); kept {
			t.Error("the commands would be stored")
		}
		return instance, checked.Inputs
	}
	var state property.Map
	for _, step := range []struct {
		preview bool
		want    string
	}{{true, stray}, {false, address}} {
		instance, inputs := run(commands)
		response, err := instance.Create(w.ctx, p.CreateRequest{Urn: urn(wire.APIEndpointType), Properties: inputs, DryRun: step.preview})
		must.Succeed(t, err)
		state = response.Properties
		if got, err := filepath.Glob(filepath.Join(dir, "*")); err != nil || !slices.Equal(got, []string{filepath.Join(dir, step.want)}) {
			t.Errorf("preview: %t, members: %v, %v", step.preview, got, err)
		}
	}

	expect := func(members property.Value, want map[string]p.DiffKind) {
		t.Helper()
		instance, inputs := run(members)
		diff, err := instance.Diff(w.ctx, p.DiffRequest{Urn: urn(wire.APIEndpointType), Inputs: inputs, State: state})
		must.Succeed(t, err)
		wantDiff(t, diff, want)
	}
	expect(commands, nil)
	must.Succeed(t, os.Remove(filepath.Join(dir, address)))
	expect(commands, map[string]p.DiffKind{wire.MembersField: p.Update})
	// A preview that lacks a part of the commands runs none.
	expect(property.New(property.Computed), nil)
}
