package lifecycle

import (
	"context"
	"errors"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
)

// ObserveNodes adds what a scale-in needs to know of the nodes. It fails if the cluster does not answer, since a guess could
// remove another node than the one that is marked.
func (o *Operator) ObserveNodes(ctx context.Context, in planner.SlotInput) (planner.SlotInput, error) {
	if err := machine.CheckStarted(in.VMs); err != nil {
		return in, err
	}
	live, err := o.live(ctx)
	if err != nil || !live {
		return in, err
	}
	in.Nodes, err = wait.Value(ctx, healthTimeout, o.API.Nodes)
	if err != nil {
		problems := spec.Problems{o.diagnose(ctx, planner.Input{Last: in.Last, VMs: in.VMs}, err)}
		problems.Add("workerPools", "a pool is to shrink, and only the cluster can say which nodes should go",
			"if this update is meant to repair the cluster, leave the pool's size as it was until the next")
		return in, errors.Join(problems, ctx.Err())
	}

	var workers []machine.Name
	for _, vm := range in.VMs {
		if _, isWorker := o.Cluster.WorkerPools[vm.Name.Pool]; isWorker && vm.HasJoined() {
			workers = append(workers, vm.Name)
		}
	}
	volumes, err := o.volumesOnlyOn(ctx, workers)
	if err != nil {
		return in, spec.Problems{volumesUnknown(err)}
	}
	in.WithVolumes = map[string]bool{}
	for _, volume := range planner.SortLosses(volumes, workers, spec.NewVolumeLoss(o.Cluster.AllowVolumeLoss)).Refused {
		for _, node := range volume.Nodes {
			in.WithVolumes[node] = true
		}
	}
	return in, nil
}
