package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/internal/backups/restore"
	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
)

const (
	// registerTimeout is how long a worker that does not come back may hold up the rest of a restore.
	registerTimeout    = 5 * time.Minute
	concurrentRestarts = 16
)

// FinishInit brings a cluster that has just started in line with the VMs that exist, since a snapshot has the Nodes of
// its own time. It does not ask for restore.snapshot, which the update after a killed one may lack. The warnings are
// of what the user has to see to.
func (o *Operator) FinishInit(ctx context.Context) (warnings []string, err error) {
	err = wait.For(ctx, settleTimeout, func(ctx context.Context) error { return o.deleteOrphanedNodes(ctx, Everything) })
	if err != nil {
		return nil, err
	}
	vms, err := o.listVMs(ctx, Everything)
	if err != nil {
		return nil, err
	}
	gotSnapshot := func(vm machine.VM) bool { return guest.Read(vm.Guestinfo).Transfer.ID != "" }
	if o.Cluster.Restore != nil || slices.ContainsFunc(vms, gotSnapshot) {
		if err := o.clearStaging(ctx); err != nil {
			warnings = append(warnings, "An encrypted copy of the snapshot may be left in the bucket's folder restore: "+err.Error())
		}
	}
	missing, err := o.rejoinWorkers(ctx, vms)
	for _, name := range missing {
		warnings = append(warnings, fmt.Sprintf("%[1]s joined after the snapshot, and has not registered again. It is kept, since it may hold "+
			"volumes that the restored cluster does not list. `slipway logs %[1]s kubelet` shows why; `slipway replace %[1]s` gives it up.", name))
	}
	return warnings, err
}

func (o *Operator) clearStaging(ctx context.Context) error {
	staging, err := restore.FindStaging(ctx, o.Cluster, o.Identity.ID)
	if staging == nil {
		return err
	}
	return staging.Clear(ctx)
}

// rejoinWorkers restarts those that joined after the snapshot, and returns the ones that still have no Node. A kubelet
// registers only when it starts. Restarting just that would not do: the Node gets another pod range, and the pod
// network's devices would keep the old one, which may be another node's by now. Such a worker serves nothing, and keeps its disks.
func (o *Operator) rejoinWorkers(ctx context.Context, vms []machine.VM) (missing []machine.Name, err error) {
	vms = slices.DeleteFunc(vms, func(vm machine.VM) bool { return !o.isJoinedWorker(vm) })
	if len(vms) == 0 {
		return nil, nil
	}
	nodes, err := o.API.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	restarts, restarting := errgroup.WithContext(ctx)
	restarts.SetLimit(concurrentRestarts)
	for _, vm := range vms {
		_, registered := nodes[vm.Name.String()]
		// One that somebody else has powered off registers when it is powered on.
		if !vm.Status.Rejoining && (registered || !vm.PoweredOn) {
			continue
		}
		missing = append(missing, vm.Name)
		if !registered {
			restarts.Go(func() error { return o.restartWorker(restarting, vm) })
		}
	}
	if err := restarts.Wait(); err != nil {
		return nil, err
	}
	err = wait.For(ctx, min(registerTimeout, o.Cluster.Bootstrap.Timeout.Std()), func(ctx context.Context) (err error) {
		missing = slices.DeleteFunc(missing, func(name machine.Name) bool {
			failure := o.finishRejoin(ctx, name)
			err = errors.Join(err, failure)
			return failure == nil
		})
		return err
	})
	if errors.Is(err, wait.ErrTimeout) && ctx.Err() == nil {
		return missing, nil
	}
	return nil, err
}

// isJoinedWorker also holds for one that the settings lack, as a backup's own do if the cluster grew after it.
func (o *Operator) isJoinedWorker(vm machine.VM) bool {
	joined := vm.Status.Phase == machine.Joined || vm.Status.Phase == machine.Joining && guest.Read(vm.Guestinfo).State == guest.Done
	return joined && !vm.Disconnected && !vm.Name.IsControlPlane() && !o.Cluster.IsBalancer(vm.Name.Pool)
}

func (o *Operator) restartWorker(ctx context.Context, vm machine.VM) error {
	o.Progress(ctx, "restarting "+vm.Name.String()+", which joined after the snapshot")
	// Saved first, so that the update after a killed one knows who powered it off.
	vm.Status.Rejoining = true
	if err := o.ClusterVMs.Save(ctx, vm, nil); err != nil {
		return err
	}
	if err := o.ClusterVMs.ShutDown(ctx, vm); err != nil {
		return err
	}
	return o.ClusterVMs.PowerOn(ctx, vm)
}

// finishRejoin fails until the worker has a Node. Its kubelet registers with the taints that it joined with, and few labels.
func (o *Operator) finishRejoin(ctx context.Context, name machine.Name) error {
	_, registered, err := o.API.Node(ctx, name.String())
	if err != nil {
		return err
	}
	if !registered {
		return fmt.Errorf("waiting for %s to register", name)
	}
	if _, known := o.Cluster.Pool(name.Pool); known {
		if err := o.SyncLabelsAndTaints(ctx, name); err != nil {
			return err
		}
	}
	return o.ClearRejoining(ctx, name)
}

// findRejoined names the workers that have registered since a restore stopped waiting for them.
func (o *Operator) findRejoined(ctx context.Context, in planner.Input) (names []string) {
	if !in.Live() || !slices.ContainsFunc(in.VMs, func(vm machine.VM) bool { return vm.Status.Rejoining }) {
		return nil
	}
	// A cluster that does not answer is asked again by the next plan.
	nodes, _ := o.API.Nodes(ctx)
	for _, vm := range in.VMs {
		if _, registered := nodes[vm.Name.String()]; registered && vm.Status.Rejoining {
			names = append(names, vm.Name.String())
		}
	}
	return names
}

// ClearRejoining records that a worker has registered again, so that it is an ordinary node to remediation and to the next restore.
func (o *Operator) ClearRejoining(ctx context.Context, name machine.Name) error {
	vm, exists, err := o.ClusterVMs.Get(ctx, name)
	if err != nil || !exists {
		return err
	}
	vm.Status.Rejoining = false
	return o.ClusterVMs.Save(ctx, vm, nil)
}
