package lifecycle_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/internal/clients/backup/backuptest"
	"github.com/slipway/slipway/internal/config/spec"
)

// scenario starts from a cluster that has converged.
func scenario(t *testing.T, run func(e *engine)) { scenarioOf(t, withStatedHost, run) }

func scenarioOf(t *testing.T, kind kind, run func(e *engine)) {
	synctest.Test(t, func(t *testing.T) {
		e := newEngine(t, 1, kind)
		if e.cluster.IsHosted() {
			e.host(false)
		}
		e.mustConverge()
		run(e)
	})
}

func (e *engine) mustConverge() {
	if err := e.up(0); err != nil {
		e.violate("the update fails: %v", err)
	}
	e.checkConverged()
}

func (e *engine) mustRefuse(err error, want string) {
	if err == nil || !strings.Contains(err.Error(), want) {
		e.violate("got %v, want %q", err, want)
	}
}

// With --continue-on-error the engine goes on to its deletes.
func TestARenamedPoolKeepsItsNodesWhileTheNewOnesFail(t *testing.T) {
	scenario(t, func(e *engine) {
		pool := e.cluster.WorkerPools["a"]
		pool.Image.Template = brokenTemplate
		e.cluster.WorkerPools = map[string]spec.WorkerPool{"b": pool}
		e.continueOnError = true
		err := e.up(0)
		e.mustRefuse(err, "kubeadm's last words")
		e.mustRefuse(err, "stays until workerPools.b has all its nodes")
		if !e.ready("m-a-0-g1") || !e.ready("m-a-1-g1") {
			e.violate("an old node is gone")
		}
	})
}

func TestAScaleInNoticesAMachineThatIsLostOnTheWay(t *testing.T) {
	scenario(t, func(e *engine) {
		*e.cluster.WorkerPools["a"].Replicas, e.slots = 0, nil
		o := e.operator()
		if err := o.DeleteMachineResource(e.t.Context(), e.parse("m-a-1-g1")); err != nil {
			e.violate("the first machine stays: %v", err)
		}
		e.remove(e.vm("m-cp-2-g1"))
		e.pass(10 * time.Second)
		e.mustRefuse(o.DeleteMachineResource(e.t.Context(), e.parse("m-a-0-g1")), "stays until controlPlane has all its nodes")
	})
}

func TestASingleControlPlaneGetsRidOfASuccessorThatVotesUnseen(t *testing.T) {
	scenario(t, func(e *engine) {
		e.cluster.ControlPlane.Replicas = new(1)
		e.mustConverge()
		e.cluster.ControlPlane.Image.Template = deafTemplate
		e.mustRefuse(e.up(0), "waiting for its etcd member")
		e.cluster.ControlPlane.Image.Template = ""
		e.mustConverge()
	})
}

// A run that is killed between removing a member and deleting its VM must not remove a second.
func TestAScaleInConvergesWhereverItIsKilled(t *testing.T) {
	for fuse := 1; fuse < 80; fuse++ {
		scenario(t, func(e *engine) {
			e.cluster.ControlPlane.Replicas = new(1)
			if e.up(fuse) != nil {
				e.mustConverge()
			}
		})
	}
}

func TestASnapshotIsRestoredAtItsOwnMinorVersionOrTheNext(t *testing.T) {
	for version, refusal := range map[string]string{"v1.29.1": "cannot start from", "v1.30.9": "", "v1.31.2": "", "v1.32.0": "cannot start from"} {
		snapshot := backuptest.Snapshot(t, identity, "/registry/configmaps/kube-system/kubeadm-config\nkubernetesVersion: "+version+"\n")
		scenario(t, func(e *engine) {
			for _, name := range []string{"m-cp-0-g1", "m-cp-1-g1", "m-cp-2-g1"} {
				e.remove(e.vm(name))
			}
			e.mustRefuse(e.up(0), "every control plane VM is gone")
			e.cluster.Restore = (&spec.Restore{Snapshot: snapshot})
			if refusal == "" {
				e.mustConverge()
			} else {
				e.mustRefuse(e.up(0), refusal)
			}
		})
	}
}

func TestANodeStaysUntilTheCloudControllerHasInitialisedItsSuccessor(t *testing.T) {
	scenario(t, func(e *engine) {
		e.cluster.Replace, e.uninitialized = []string{"m-a-0-g1"}, []string{"m-a-0-g2"}
		e.mustRefuse(e.up(0), "waiting for the cloud controller")
		if !e.ready("m-a-0-g1") || e.nodes["m-a-0-g1"].cordoned {
			e.violate("the old node no longer serves")
		}
		e.uninitialized = nil
		e.mustConverge()
	})
}
