package lifecycle_test

import (
	"context"
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/machine"
)

func (e *engine) mustServe(name string) {
	if !e.ready(name) || e.nodes[name].cordoned || e.vm(name).Status.Phase != machine.Joined {
		e.violate("%s does not serve", name)
	}
}

func TestARollIsRefusedUntilTheLossOfAVolumeIsAllowed(t *testing.T) {
	for _, allowance := range []string{"data", "pool/a"} {
		scenario(t, func(e *engine) {
			e.volumes = map[string]string{"m-a-1-g1": "data"}
			e.editPool("a", func(p *spec.WorkerPool) { p.CPUs++ })
			before := len(e.vms)
			e.cluster.AllowVolumeLoss = []string{"a", "pool/cp"}
			e.mustRefuse(e.up(0), "the volume data, of the claim default/data, exists only on m-a-1-g1")
			if len(e.vms) != before || e.vm("m-a-0-g1").Status.Superseded {
				e.violate("the refused update changed something")
			}
			e.cluster.AllowVolumeLoss = []string{allowance}
			e.mustConverge()
		})
	}
}

func TestAVolumeOfALostVMBlocksNoRepair(t *testing.T) {
	scenario(t, func(e *engine) {
		e.volumes = map[string]string{"m-a-1-g1": "data"}
		e.remove(e.vm("m-a-1-g1"))
		e.mustConverge()
	})
}

// lateVolume is bound at the last moment before a step.
type lateVolume struct {
	lifecycle.API
	e    *engine
	step string
}

func (l lateVolume) bind(step, node string) {
	if step == l.step {
		l.e.volumes = map[string]string{node: "late"}
	}
}

func (l lateVolume) Cordon(ctx context.Context, name string) error {
	l.bind("cordon", name)
	return l.API.Cordon(ctx, name)
}

func (l lateVolume) Drain(ctx context.Context, name string, settings spec.Drain, report func(string)) error {
	if l.step == "cordon" {
		l.e.violate("%s is drained with its volume", name)
	}
	l.bind("drain", name)
	return l.API.Drain(ctx, name, settings, report)
}

func TestAVolumeThatIsBoundAfterThePlanPutsTheNodeBackIntoService(t *testing.T) {
	for _, step := range []string{"cordon", "drain"} {
		for _, name := range []string{"m-a-1-g1", "m-cp-1-g1"} {
			scenario(t, func(e *engine) {
				o := e.operator()
				o.API, o.Cluster.Drain.Force, e.peakUnavailable = lateVolume{o.API, e, step}, true, 1
				e.mustRefuse(o.Retire(e.t.Context(), e.parse(name)), "the volume late")
				e.mustServe(name)
			})
		}
	}
}

func TestAFailedNodeStopsServingButKeepsItsDisks(t *testing.T) {
	scenario(t, func(e *engine) {
		vm := e.vm("m-a-1-g1")
		vm.Status.Phase, e.volumes = machine.Failed, map[string]string{vm.name: "data"}
		if err := e.operator().Leave(e.t.Context(), vm.Name); err != nil || vm.PoweredOn {
			e.violate("it has not left: %v", err)
		}
		e.mustRefuse(e.operator().Retire(e.t.Context(), vm.Name), "the volume data")
		e.mustRefuse(e.up(0), "the volume data")
	})
}

func TestAHostedStackIsNotVacatedOfAVolume(t *testing.T) {
	scenarioOf(t, withExternalControlPlane, func(e *engine) {
		// The world is not made for the concurrent steps of a destroy.
		*e.cluster.WorkerPools["a"].Replicas = 1
		e.mustConverge()
		o := e.operator()
		o.API, e.vacating = lateVolume{o.API, e, "cordon"}, true
		e.mustRefuse(o.RemoveAllNodes(e.t.Context()), spec.VolumeLossVariable)
		for _, vm := range e.vms {
			e.mustServe(vm.name)
		}
		o = e.operator()
		o.Cluster.AllowVolumeLoss = []string{"late"}
		if err := o.RemoveAllNodes(e.t.Context()); err != nil || len(e.nodes) > 0 {
			e.violate("the nodes stay: %v", err)
		}
	})
}

func TestANodeThatAKilledDrainLeftCordonedServesAgainWhenTheNextFails(t *testing.T) {
	for _, name := range []string{"m-a-0-g1", "m-cp-0-g1"} {
		scenario(t, func(e *engine) {
			e.vm(name).Status.Phase, e.nodes[name].cordoned, e.nodes[name].pinned = machine.Leaving, true, true
			e.mustRefuse(e.up(0), "a budget holds a pod")
			e.mustServe(name)
			// Nothing asks for its replacement any more.
			e.mustConverge()
			e.mustServe(name)
		})
	}
}

func TestAControlPlaneThatHasLeftEtcdDoesNotServeAgain(t *testing.T) {
	scenario(t, func(e *engine) {
		vm := e.vm("m-cp-2-g1")
		vm.Status.Phase, e.nodes[vm.name].cordoned, e.nodes[vm.name].pinned = machine.Leaving, true, true
		e.members = slices.DeleteFunc(e.members, func(m *simMember) bool { return m.vm == vm })
		e.mustRefuse(e.operator().Retire(e.t.Context(), vm.Name), "a budget holds a pod")
		if !e.nodes[vm.name].cordoned || vm.Status.Phase != machine.Leaving {
			e.violate("it serves again")
		}
	})
}

func TestARevertKeepsEveryMachineThatTheRollLeftWhereverItIsKilled(t *testing.T) {
	for fuse := 0; fuse < 60; fuse += 3 {
		scenario(t, func(e *engine) {
			e.cluster.Image.Template = muteTemplate
			if e.up(0) == nil {
				e.violate("the roll succeeds")
			}
			e.cluster.Image.Template = "good"
			if e.up(fuse) != nil {
				e.mustConverge()
			}
			e.checkConverged()
			if slices.ContainsFunc(e.vms, func(vm *simVM) bool { return vm.Name.Generation > 1 }) {
				e.violate("a machine was replaced")
			}
		})
	}
}
