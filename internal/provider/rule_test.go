package provider_test

import (
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestARuleHoldsTheServingMachinesAndIsRestored(t *testing.T) {
	w := newWorld(t)
	for name, phase := range map[string]machine.Phase{
		"prod-cp-0-g1": machine.Joined, "prod-cp-1-g1": machine.Joined, "prod-cp-2-g1": machine.Failed, "prod-cp-3-g1": machine.Joined, "prod-general-0-g1": machine.Joined,
	} {
		w.addMachine(name, phase)
	}
	config := w.Registry.Get(w.Cluster).(*simulator.ClusterComputeResource).ConfigurationEx.(*types.ClusterConfigInfoEx)
	instance, rule := w.lifecycle(true), properties(t, wire.Rule{Pool: "cp", Machines: []string{"prod-cp-0-g1"}})
	want := func(members int, changes map[string]p.DiffKind) {
		t.Helper()
		diff, err := instance.Diff(w.ctx, p.DiffRequest{Urn: urn(wire.AntiAffinityRuleType), Inputs: rule, State: rule})
		must.Succeed(t, err)
		wantDiff(t, diff, changes)
		for _, r := range config.Rule {
			members -= len(r.(*types.ClusterAntiAffinityRuleSpec).Vm)
		}
		if members != 0 {
			t.Errorf("the rules are %+v", config.Rule)
		}
	}
	_, err := instance.Create(w.ctx, p.CreateRequest{Urn: urn(wire.AntiAffinityRuleType), Properties: rule})
	must.Succeed(t, err)
	want(2, nil)

	// The delete that follows a --replace.
	_, err = instance.Check(w.ctx, p.CheckRequest{Urn: urn(wire.MachineType), Inputs: properties(t, wire.MachineInputs{Name: "prod-cp-0-g1"})})
	must.Succeed(t, err)
	must.Succeed(t, instance.Delete(w.ctx, p.DeleteRequest{Urn: urn(wire.AntiAffinityRuleType), Properties: rule}))
	want(2, nil)

	w.cluster.ControlPlane.AntiAffinity = new(false)
	must.Succeed(t, w.lifecycle(true).Delete(w.ctx, p.DeleteRequest{Urn: urn(wire.AntiAffinityRuleType), Properties: rule}))
	want(0, map[string]p.DiffKind{"machines": p.Update})
}
