package lifecycle

import (
	"context"
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/clients/backup"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
)

// Init runs kubeadm init on a machine, or restores the spec's snapshot there, unless the cluster is alive.
// founded says that the stack state knows of an earlier life.
func (o *Operator) Init(ctx context.Context, name machine.Name, initialized bool) error {
	if err := o.SetAside(ctx); err != nil {
		return err
	}
	vms, err := o.observe(ctx, Everything)
	if err != nil {
		return err
	}
	for _, other := range vms {
		if other.Name != name && other.Name.IsControlPlane() && other.HasJoined() {
			return nil
		}
	}
	vm, err := o.get(ctx, name)
	if err != nil || vm.HasJoined() {
		return err
	}
	for _, other := range vms {
		if other.Name != name && other.Status.RunsInit {
			return fmt.Errorf("%s was told to start this cluster and still exists; run `pulumi up` with no --target", other.Name)
		}
		initialized = initialized || other.Name != name && other.HasJoined() && !o.Cluster.IsBalancer(other.Name.Pool)
	}

	b := &boot{Operator: o, name: name, found: true, vm: vm}
	pool, _ := o.Cluster.Pool(spec.ControlPlanePool)
	b.pool = pool.At(name.Index)
	if restore := o.Cluster.Restore; restore != nil {
		o.Progress(ctx, "reading the snapshot")
		if b.snapshot, err = backup.Pack(restore.Snapshot, o.Identity); err != nil {
			return err
		}
	} else if initialized {
		return planner.LostControlPlane
	}
	if !vm.Status.RunsInit {
		if err := o.checkVacant(ctx); err != nil {
			return err
		}
	}
	// The mark goes first, so that there is never an init that a later run cannot know of.
	b.vm.Status.RunsInit, b.vm.Status.Phase, b.vm.Status.APIAddress = true, machine.Joining, o.unstatedAPIAddress()
	if err := o.Fleet.Save(ctx, b.vm, nil); err != nil {
		return err
	}
	return b.run(ctx, o.Cluster.Bootstrap.Timeout.Std())
}

// checkSilent fails if the cluster answers, for callers that see no control plane VM.
func (o *Operator) checkSilent(ctx context.Context) error {
	if _, err := o.API.Answering(ctx); err != nil {
		return ctx.Err()
	}
	return errAnswersUnseen
}

// Standing is what a cluster that has been founded needs of its founder.
type Standing int

const (
	// Running needs nothing.
	Running Standing = iota
	// Unclaimed was interrupted before any node followed, perhaps while the pod network was being installed.
	Unclaimed
	// Lost needs Init to restore it.
	Lost
)

// Standing fails for a cluster that is lost and has no snapshot to be restored from.
func (o *Operator) Standing(ctx context.Context) (Standing, error) {
	vms, err := o.Fleet.List(ctx, machine.Name.IsControlPlane)
	vms = slices.DeleteFunc(vms, o.goesAside)
	switch joined := slices.ContainsFunc(vms, machine.VM.HasJoined); {
	case err != nil:
		return Running, err
	// The first to be claimed need not be the founder.
	case joined && slices.ContainsFunc(vms, func(vm machine.VM) bool { return vm.Status.Claims > 0 }):
		return Running, nil
	case joined:
		return Unclaimed, nil
	case o.Cluster.Restore != nil:
		return Lost, nil
	}
	if live, err := o.live(ctx); live || err != nil {
		return Running, err
	}
	return Lost, planner.LostControlPlane
}
