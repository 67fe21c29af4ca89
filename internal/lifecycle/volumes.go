package lifecycle

import (
	"context"
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
)

// No VM is destroyed with a node-local volume on it, unless the user has allowed that.

// planVolumes notes in a plan the volumes that it may destroy, and returns those that it may not as problems.
func (o *Operator) planVolumes(ctx context.Context, in planner.Input, plan *planner.Plan) spec.Problems {
	departing := in.Departing(*plan)
	// A cluster that does not answer has been refused already. One that is yet to be restored is asked at each drain.
	if len(departing) == 0 || in.Health == nil {
		return nil
	}
	volumes, err := o.volumesOnlyOn(ctx, departing)
	if err != nil {
		return spec.Problems{volumesUnknown(err)}
	}
	losses := planner.SortLosses(volumes, departing, spec.NewVolumeLoss(o.Cluster.AllowVolumeLoss))
	plan.Forecast.LostVolumes = losses.Allowed
	return losses.Problems(planner.InUpdate)
}

func volumesUnknown(cause error) spec.Problem {
	return spec.Problem{
		Field:   "controlPlane",
		Message: "no machine can go while the cluster cannot say which volumes are on it: " + cause.Error(),
		Remedy:  "fix that; Slipway must be able to list nodes, pods, PersistentVolumes and their claims",
	}
}

func (o *Operator) volumesOnlyOn(ctx context.Context, names []machine.Name) ([]machine.Volume, error) {
	nodes := make([]string, len(names))
	for i, name := range names {
		nodes[i] = name.String()
	}
	return o.API.VolumesOnlyOn(ctx, nodes)
}

// drainStage says whether a node's volumes are checked before its pods are evicted, or after.
type drainStage bool

const (
	beforeEviction drainStage = false
	// afterEviction ignores volumes whose node is unknown, since that is true of any volume while its pod is being rescheduled.
	afterEviction drainStage = true
)

// checkVolumes fails if machines hold a volume whose loss is not allowed. setting says where the user can allow it.
func (o *Operator) checkVolumes(ctx context.Context, when drainStage, setting string, names ...machine.Name) error {
	allowed := spec.NewVolumeLoss(o.Cluster.AllowVolumeLoss)
	if !slices.ContainsFunc(names, func(name machine.Name) bool { return !allowed.AllowsAll(name.Pool) }) {
		return nil
	}
	volumes, err := o.volumesOnlyOn(ctx, names)
	if err != nil {
		return err
	}
	volumes = slices.DeleteFunc(volumes, func(volume machine.Volume) bool { return volume.Unsure && when == afterEviction })
	return planner.SortLosses(volumes, names, allowed).Problems(setting).Err()
}

// checkVolumesAtDrain skips a failed node, which must stop serving whatever it holds. checkVolumesBeforeDestroy protects its VM.
func (o *Operator) checkVolumesAtDrain(ctx context.Context, when drainStage, vm machine.VM) error {
	if !vm.HasJoined() {
		return nil
	}
	if err := o.checkVolumes(ctx, when, planner.InUpdate, vm.Name); err != nil {
		return fmt.Errorf("%s stays: %w", vm.Name, err)
	}
	return nil
}

// checkVolumesBeforeDestroy covers a VM that may have run pods, and that checkVolumesAtDrain skips.
func (o *Operator) checkVolumesBeforeDestroy(ctx context.Context, vm machine.VM) error {
	if vm.Status.Phase == machine.Cloned || withInitResult(vm).HasJoined() || o.Cluster.IsBalancer(vm.Name.Pool) {
		return nil
	}
	if live, err := o.live(ctx); err != nil || !live {
		return err
	}
	if taken, err := o.nameIsTaken(ctx, vm); err != nil || taken {
		return err
	}
	if err := o.checkVolumes(ctx, afterEviction, planner.InUpdate, vm.Name); err != nil {
		return fmt.Errorf("the VM %s stays: %w", vm.Name, err)
	}
	return nil
}
