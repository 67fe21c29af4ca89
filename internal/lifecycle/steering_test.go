package lifecycle_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

func TestAScaleInIsRefusedWhileAnExternalControlPlaneIsAway(t *testing.T) {
	scenarioOf(t, withExternalControlPlane, func(e *engine) {
		*e.cluster.WorkerPools["a"].Replicas = 1
		e.awayUntil = time.Now().Add(time.Hour)
		e.mustRefuse(e.up(0), "the control plane does not answer")
	})
}

func TestANewMachineNeverGetsANameThatReplaceLists(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newEngine(t, 1, withStatedHost)
		e.cluster.Replace = []string{"m-cp-2-g1"}
		e.mustConverge()
	})
}

func TestAWorkerThatJoinedUnobservedGivesUpItsReplicasOneAtATime(t *testing.T) {
	scenario(t, func(e *engine) {
		vm := e.vm("m-a-1-g1")
		vm.Status.Phase = machine.Joining
		e.forgetNode(vm)
		e.deployDatabase()
		for _, replica := range e.replicas {
			replica.node = vm.name
		}
		e.pass(time.Minute)
		*e.cluster.WorkerPools["a"].Replicas = 1
		e.mustConverge()
	})
}

func TestTheWatcherAppliesNothingOfAnUpdateWhereverThatIsKilled(t *testing.T) {
	edits := map[string]func(*engine){
		"a scale-out": func(e *engine) { e.editPool("a", func(pool *spec.WorkerPool) { pool.Replicas = new(3) }) },
		"a scale-in":  func(e *engine) { e.editPool("a", func(pool *spec.WorkerPool) { pool.Replicas = new(1) }) },
		"a new pool": func(e *engine) {
			e.cluster.WorkerPools["b"] = spec.WorkerPool{Machines: spec.Machines{Replicas: new(1)}}
		},
		"a roll": func(e *engine) { e.cluster.Image.Template = "other" },
	}
	for name, edit := range edits {
		t.Run(name, func(t *testing.T) {
			for fuse, began := 1, false; !began && !t.Failed(); fuse++ {
				scenario(t, func(e *engine) {
					edit(e)
					effects := e.effects
					_ = e.up(fuse)
					began = e.effects > effects
					before := e.vmNames()
					e.watch()
					if !slices.Equal(e.vmNames(), before) {
						e.violate("%v became %v", before, e.vmNames())
					}
					e.pullPlug(e.vm("m-cp-2-g1"))
					e.watch()
				})
			}
		})
	}
}

func TestAPausedPoolStopsTheUpgradeThatWouldLeaveItTooFarBehind(t *testing.T) {
	scenario(t, func(e *engine) {
		e.editPool("a", func(pool *spec.WorkerPool) { pool.Paused = true })
		for range spec.MaxSkew {
			e.cluster.KubernetesVersion.Minor++
			e.mustConverge()
		}
		e.cluster.KubernetesVersion.Minor++
		e.mustRefuse(e.up(0), "too far behind")
	})
}

func TestASlotThatGoesTakesAlongTheMachineThatARecoveryFailedToReplace(t *testing.T) {
	scenario(t, func(e *engine) {
		e.use(emptyStack(e.cluster))
		e.cluster.Replace = []string{"m-a-1-g1"}
		changeWorkers(e, muteTemplate)
		e.mustRefuse(e.recover(1, 0), "a pod gets no network")
		// The recovery is over once the control plane's last step has come before the worker's failure.
		for e.isRecovering() {
			e.mustRefuse(e.up(0), "a pod gets no network")
		}
		changeWorkers(e, "")
		e.cluster.WorkerPools = map[string]spec.WorkerPool{"b": e.cluster.WorkerPools["a"]}
		e.mustConverge()
	})
}
