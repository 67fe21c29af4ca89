package lifecycle_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/clients/backup/backuptest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

const lateWorker = "m-a-1-g1"

// PowerOn has the kubelet register, as it does whenever it starts.
func (w *world) PowerOn(_ context.Context, target machine.VM) error {
	if err := w.call(); err != nil {
		return err
	}
	vm := w.vm(target.Ref)
	w.logf("power on %s", vm.name)
	vm.PoweredOn = true
	if vm.kubelet && w.nodes[vm.name] == nil {
		w.nodes[vm.name] = &simNode{Node: machine.Node{Name: vm.name, ProviderID: vm.ProviderID(), Version: vm.Mark.Version, Since: time.Now()}}
	}
	return nil
}

// restoreFromBefore loses the control plane, and names a snapshot that lacks a worker and has one that is gone since.
func (e *engine) restoreFromBefore(worker, snapshot string) {
	e.loseQuorum()
	e.remove(e.vm(survivor))
	delete(e.nodes, worker)
	e.nodes["m-a-7-g1"] = &simNode{Node: machine.Node{Name: "m-a-7-g1"}}
	e.cluster.Restore = &spec.Restore{Snapshot: snapshot}
}

func TestAWorkerThatJoinedAfterTheSnapshotComesBackWhereverTheRestoreIsKilled(t *testing.T) {
	snapshot := backuptest.Snapshot(t, identity)
	for fuse := 0; fuse < 120; fuse += 2 {
		scenario(t, func(e *engine) {
			late := e.vm(lateWorker)
			e.restoreFromBefore(lateWorker, snapshot)
			e.cluster.Remediation = &spec.Remediation{NotReadyFor: spec.Duration(time.Hour), MaxUnhealthy: 5}
			_ = e.up(fuse)
			e.mustConverge()
			if !slices.Contains(e.vms, late) || !e.ready(lateWorker) || late.Status.Rejoining {
				e.violate("killed at call %d, the worker was replaced, or is not back: %+v", fuse, late.Status)
			}
			if e.nodes["m-a-7-g1"] != nil || e.count("power on m-a-0-g1") > 0 {
				e.violate("killed at call %d, a stale Node stays, or a worker of the snapshot was restarted", fuse)
			}
		})
	}
}

func TestAWorkerThatCannotRegisterAgainIsKeptAndStopsNoRestore(t *testing.T) {
	snapshot := backuptest.Snapshot(t, identity)
	scenario(t, func(e *engine) {
		late := e.vm(lateWorker)
		late.kubelet = false
		e.restoreFromBefore(lateWorker, snapshot)
		e.cluster.Remediation = &spec.Remediation{NotReadyFor: spec.Duration(time.Hour), MaxUnhealthy: 5}
		for range 2 {
			if err := e.up(0); err != nil || !slices.Contains(e.vms, late) {
				e.violate("the update ends with %v, or has destroyed a disk of which the cluster knows nothing", err)
			}
		}
		e.cluster.Replace = []string{lateWorker}
		e.mustConverge()
	})
}

func TestAWorkerThatRegistersAfterTheRestoreHasEndedIsAnOrdinaryNodeAgain(t *testing.T) {
	snapshot := backuptest.Snapshot(t, identity)
	scenario(t, func(e *engine) {
		late := e.vm(lateWorker)
		late.kubelet = false
		e.restoreFromBefore(lateWorker, snapshot)
		for range 2 {
			if err := e.up(0); err != nil || !late.Status.Rejoining {
				e.violate("the update ends with %v, and the worker has %+v", err, late.Status)
			}
			e.cluster.Restore = nil
		}
		late.kubelet = true
		must.Succeed(t, e.PowerOn(t.Context(), late.VM))
		if err := e.up(0); err != nil || late.Status.Rejoining {
			e.violate("the update ends with %v, and the worker has %+v", err, late.Status)
		}
	})
}

func TestASnapshotThatTheDiskCannotHoldIsRefused(t *testing.T) {
	snapshot := backuptest.Snapshot(t, identity)
	scenario(t, func(e *engine) {
		e.restoreFromBefore(lateWorker, snapshot)
		e.cluster.ControlPlane.Disk = 4 * spec.GiB
		e.mustRefuse(e.up(0), "set it to 17Gi")
		e.cluster.ControlPlane.Disk = 17 * spec.GiB
		e.mustConverge()
	})
}
