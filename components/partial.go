package components

import (
	"cmp"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/wire"
)

// This file has what differs in an update that may leave machines behind the settings.

func scopeOf(own override.Override, cluster string) planner.Scope {
	scope := planner.Scope{Pools: own.Pools, Replacements: own.NodesFor(cluster)}
	if repair := own.LastApplied; repair != nil {
		scope.Repair, scope.Renew, scope.Only = true, repair.Renew, repair.Only
	}
	return scope
}

// isPartial tells whether an override may hold machines back. A recovery is left out, since its preview may have no plan to ask.
func (f *Foundation) isPartial() bool {
	return f.keepHealthy && f.takeover == nil || len(f.scope.Pools) > 0 || f.scope.Replacements != nil
}

// followControlPlanes amends a wire.KubeadmAddons, so that kube-proxy and CoreDNS wait for the last control plane.
func (f *Foundation) followControlPlanes(inputs pulumi.Map) {
	if !f.isPartial() {
		return
	}
	inputs["kubernetesVersion"] = derive[pulumi.StringOutput](f.machinePlan, func(state wire.MachinePlanState) string {
		return cmp.Or(state.Plan.OldestAPIServer, f.Spec.KubernetesVersion).String()
	})
	inputs["keepHealthy"] = derive[pulumi.BoolOutput](f.machinePlan, func(state wire.MachinePlanState) bool {
		return f.keepHealthy || !state.Plan.OldestAPIServer.IsZero()
	})
}

// holdNode amends a wire.NodeInputs. A label such as the zone describes the machine that the settings ask for, and would be
// wrong on one that is held back.
func (m *machines) holdNode(slot int, inputs pulumi.Map) {
	if m.isPartial() || m.Spec.WorkerPools[m.pool.Name].Paused {
		inputs["held"] = derive[pulumi.BoolOutput](m.plan(slot), func(p planned) bool { return p.Held || m.scope.Repair })
	}
}
