package provider_test

import (
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func named(name string) property.Map {
	return property.Map{}.Set("name", property.New(name))
}

func (w *world) declare(instance p.Provider, token, name string) {
	w.t.Helper()
	_, err := instance.Check(w.ctx, p.CheckRequest{Urn: urn(token), Inputs: named(name)})
	must.Succeed(w.t, err)
}

func (w *world) remove(instance p.Provider, token, name string) error {
	return instance.Delete(w.ctx, p.DeleteRequest{Urn: urn(token), Properties: named(name)})
}

// After `pulumi up --replace` the engine deletes the old resource, whose name the new one has taken over.
func TestDeletingANameThatIsStillDeclaredDoesNothing(t *testing.T) {
	const name = "prod-cp-0-g1"
	w := newWorld(t)
	w.addMachine(name, machine.Joined)
	logins := len(w.Calls("Login"))
	instance := w.lifecycle(true)
	w.declare(instance, wire.MachineType, name)
	must.Succeed(t, w.remove(instance, wire.MachineType, name))
	if len(w.Calls("Login")) > logins {
		t.Error("it went to vCenter")
	}
}

func TestANodeActsOnlyOnItsOwnClaim(t *testing.T) {
	const name = "prod-cp-0-g1"
	w := newWorld(t)
	w.addMachine(name, machine.Joined)
	w.editStatus(name, func(status *machine.Status) { status.Claims = 2 })
	remove := func(claim float64) error {
		return w.lifecycle(false).Delete(w.ctx, p.DeleteRequest{Urn: urn(wire.NodeType), Properties: named(name).Set("claim", property.New(claim))})
	}
	must.Succeed(t, remove(1))
	must.Fail(t, remove(2), "no successor")
}

func TestAServingMachineWithNoSuccessorIsNotLetGo(t *testing.T) {
	w := newWorld(t)
	w.addMachine("prod-cp-0-g1", machine.Joined)
	instance := w.lifecycle(true)
	w.declare(instance, wire.MachineType, "prod-cp-0-g2")
	for _, token := range []string{wire.MachineType, wire.NodeType} {
		must.Fail(t, w.remove(instance, token, "prod-cp-0-g1"), "no successor")
	}
	w.wantVMs("prod-cp-0-g1")
}

func TestADestroyLeavesServingMachinesToTheIdentity(t *testing.T) {
	w := newWorld(t)
	w.addMachine("prod-cp-0-g1", machine.Joined)
	w.addMachine("prod-cp-1-g1", machine.Left)
	w.AddVM("prod-cp-2-g1", nil)
	instance := w.lifecycle(false)
	for _, name := range []string{"prod-cp-0-g1", "prod-cp-1-g1", "prod-cp-2-g1", "prod-general-0-g1"} {
		must.Succeed(t, w.remove(instance, wire.MachineType, name))
	}
	w.wantVMs("prod-cp-0-g1")
}

func TestAnotherClustersNameIsRefused(t *testing.T) {
	w := newWorld(t)
	w.AddVM("staging-cp-0-g1", nil)
	must.Fail(t, w.remove(w.lifecycle(false), wire.MachineType, "staging-cp-0-g1"), "not the name of a machine")
	must.Fail(t, w.remove(w.planner(), wire.MachineType, "prod-cp-0-g1"), "does not serve")
	w.wantVMs("staging-cp-0-g1")
}

func TestWhatReplacesAMachineOrANode(t *testing.T) {
	w := newWorld(t)
	old := properties(t, wire.NodeInputs{Name: "prod-cp-0-g1", VM: "uuid", Labels: map[string]string{"a": "b"}})
	for name, c := range map[string]struct {
		token  string
		inputs property.Map
		want   map[string]p.DiffKind
	}{
		"a machine's reason": {wire.MachineType, old.Set("reason", property.New("cpus changed")), nil},
		"a machine's name":   {wire.MachineType, named("prod-cp-0-g2"), map[string]p.DiffKind{"name": p.UpdateReplace, "reason": p.Update}},
		"nothing":            {wire.NodeType, old.Set("taints", property.New([]property.Value{})), nil},
		"a node's name":      {wire.NodeType, old.Set("name", property.New("prod-cp-0-g2")), map[string]p.DiffKind{"name": p.UpdateReplace}},
		"a VM not made yet":  {wire.NodeType, old.Set("vm", property.New(property.Computed)), map[string]p.DiffKind{"vm": p.UpdateReplace}},
		"the labels, taints and tags of a node that is held back": {
			wire.NodeType, properties(t, wire.NodeInputs{Name: "prod-cp-0-g1", VM: "uuid", Taints: []string{"a:NoSchedule"}, Tags: []string{"t"}, Held: true}), nil,
		},
		"labels and taints": {
			wire.NodeType, properties(t, wire.NodeInputs{Name: "prod-cp-0-g1", VM: "uuid", Taints: []string{"a:NoSchedule"}}),
			map[string]p.DiffKind{"labels": p.Update, "taints": p.Update},
		},
	} {
		t.Run(name, func(t *testing.T) {
			diff, err := w.lifecycle(true).Diff(w.ctx, p.DiffRequest{Urn: urn(c.token), Inputs: c.inputs, State: old})
			must.Succeed(t, err)
			wantDiff(t, diff, c.want)
		})
	}
}

func TestAPreviewWithUnknownInputsAsksNothingAndPromisesNothing(t *testing.T) {
	w := newWorld(t)
	var unknown property.Map
	for _, name := range []string{"name", "address", "clear", "reason", "release", "vm", "labels", "taints", "kubernetesVersion"} {
		unknown = unknown.Set(name, property.New(property.Computed))
	}
	instance := w.lifecycle(true)
	for _, token := range []string{wire.MachineType, wire.ClusterInitType, wire.NodeType, wire.KubeadmAddonsType} {
		_, err := instance.Check(w.ctx, p.CheckRequest{Urn: urn(token), Inputs: unknown})
		must.Succeed(t, err)
		created, err := instance.Create(w.ctx, p.CreateRequest{Urn: urn(token), Properties: unknown, DryRun: true})
		must.Succeed(t, err)
		for _, output := range []string{"server", "address", "providerId"} {
			if _, known := created.Properties.GetOk(output); known {
				t.Errorf("the preview of a %s has its %s", token, output)
			}
		}
	}
	if len(w.Calls("Login")) > 0 {
		t.Error("it went to vCenter")
	}
}

func TestTheInitRefusesToStartALostClusterAgain(t *testing.T) {
	w := newWorld(t)
	_, err := w.lifecycle(true).Diff(w.ctx, p.DiffRequest{Urn: urn(wire.ClusterInitType), Inputs: named("prod-cp-0-g2"), State: named("prod-cp-0-g1")})
	must.Fail(t, err, "restore.snapshot")
}
