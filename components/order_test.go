package components_test

import (
	"testing"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/provider/wire"
)

// change updates a cluster that runs.
func change(t *testing.T, edit func(*components.Spec)) *engine {
	t.Helper()
	return (&engine{before: new(spectest.Cluster(t))}).up(t, spectest.Cluster(t, edit))
}

func TestAFirstCreationClonesAtOnceAndWaitsOnlyForTheFounder(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t))
	for _, vm := range e.some(t, vmType) {
		e.wantWaits(t, vm, vmType)
		e.wantWaits(t, vm, wire.ClusterInitType)
		e.wantWaits(t, vm, wire.MachinePlanType, "c")
	}
	e.wantWaits(t, e.named(t, wire.ClusterInitType, "c.cp"), vmType, "c.cp-0")
	e.wantWaits(t, e.named(t, wire.NodeType, "c.cp-2"), wire.NodeType)
	e.wantWaits(t, e.named(t, wire.NodeType, "c.general-1"), wire.NodeType)
}

// No node is Ready without the pod network, so it must not wait for one.
func TestThePodNetworkComesBetweenTheFounderAndTheNodes(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t))
	release := e.some(t, releaseType)[0]
	e.wantWaits(t, release, wire.ClusterInitType, "c.cp")
	e.wantWaits(t, release, wire.NodeType)
	wantInputs(t, release, map[string]string{"skipAwait": "true"})
	for _, node := range e.some(t, wire.NodeType) {
		e.wantWaits(t, node, releaseType, release.Name)
	}
}

func TestARollClonesEachVMOnceTheOneBeforeItServes(t *testing.T) {
	e := change(t, func(c *components.Spec) { c.ControlPlane.CPUs = 8 })
	e.wantWaits(t, e.named(t, vmType, "c.cp-0"), wire.NodeType)
	e.wantWaits(t, e.named(t, vmType, "c.cp-1"), wire.NodeType, "c.cp-0")
	e.wantWaits(t, e.named(t, vmType, "c.cp-2"), wire.NodeType, "c.cp-0", "c.cp-1")
	e.wantWaits(t, e.named(t, wire.ClusterInitType, "c.cp"), vmType)
	wantInputs(t, e.named(t, wire.MachineType, "c.cp-0"), map[string]string{"name": "prod-cp-0-g2", "reason": "cpus changed"})

	worker := e.named(t, vmType, "c.general-1")
	wantInputs(t, worker, map[string]string{"name": "prod-general-1-g1"})
	e.wantWaits(t, worker, wire.NodeType)
}

// A control plane grows before it rolls, so its first slot waits for those that are declared after it.
func TestASlotCanWaitForALaterOne(t *testing.T) {
	before := spectest.Cluster(t, func(c *components.Spec) { c.ControlPlane.Replicas = new(1) })
	e := (&engine{before: &before}).up(t, spectest.Cluster(t, func(c *components.Spec) { c.ControlPlane.CPUs = 8 }))
	e.wantWaits(t, e.named(t, wire.NodeType, "c.cp-0"), wire.NodeType, "c.cp-1", "c.cp-2")
}

// A kubelet must never be newer than an API server that the endpoint may send it to.
func TestInAnUpgradeWorkersWaitForTheControlPlaneAndItsAddons(t *testing.T) {
	e := change(t, func(c *components.Spec) { c.KubernetesVersion = spec.MustVersion("v1.35.0") })
	worker := e.named(t, wire.MachineType, "c.general-0")
	e.wantWaits(t, worker, wire.NodeType, "c.cp-0", "c.cp-1", "c.cp-2")
	e.wantWaits(t, worker, wire.KubeadmAddonsType, "c.cp")
	wantInputs(t, e.named(t, wire.KubeadmAddonsType, "c.cp"), map[string]string{"kubernetesVersion": "v1.35.0"})
}

func TestADeleteFirstRollNamesWhatEachMachineClears(t *testing.T) {
	e := change(t, spectest.Pool("general", func(p *components.WorkerPoolSpec) { p.CPUs, p.MaxSurge, p.MaxUnavailable = 8, new(0), new(1) }))
	second := e.named(t, wire.MachineType, "c.general-1")
	wantInputs(t, second, map[string]string{"clear[0]": "prod-general-1-g1"})
	e.wantWaits(t, second, wire.NodeType, "c.general-0")
}
