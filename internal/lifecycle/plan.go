package lifecycle

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/backup"
	"github.com/slipway/slipway/internal/ledger"
	"github.com/slipway/slipway/internal/machine"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/wait"
)

// healthTimeout rides out a failover, and keeps the refusal for a dead cluster quick.
const healthTimeout = 30 * time.Second

// Plan shows the ledger what vCenter and the cluster hold. It changes nothing. When the error is a
// spec.Problems, the plan still says which pools would get VMs.
func (o *Operator) Plan(ctx context.Context, last ledger.Plan, taken []machine.Name) (ledger.Plan, error) {
	vms, err := o.observe(ctx, Everything)
	if err != nil {
		return ledger.Plan{}, err
	}
	in := ledger.Input{Cluster: o.Cluster, Last: last, VMs: vms, Taken: taken, Now: time.Now()}
	var problems spec.Problems

	if in.NeedsHealth() {
		if in.Health, err = wait.Value(ctx, healthTimeout, o.health); err != nil {
			problems.Add("controlPlane", "no machine can change while the cluster does not answer: "+err.Error(), ledger.RemedyForLostQuorum)
		}
	}
	if !in.Live() {
		if last.Generation > 0 && !slices.ContainsFunc(vms, func(vm machine.VM) bool { return vm.Status.Founder }) {
			if err := o.checkSilent(ctx); err != nil {
				return ledger.Plan{}, err
			}
		}
		if restore := o.Cluster.Restore; restore != nil {
			if _, err := backup.Verify(restore.Snapshot, o.Identity); err != nil {
				problems.Add("restore.snapshot", err.Error(), "name a file that `slipway backup` wrote for this stack")
			}
		}
	}

	plan, err := ledger.Make(in)
	refusals, _ := errors.AsType[spec.Problems](err)
	return plan, append(problems, refusals...).Err()
}

func (o *Operator) health(ctx context.Context) (*ledger.Health, error) {
	nodes, err := o.API.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	members, err := o.Etcd.Members(ctx)
	if err != nil {
		return nil, err
	}
	return &ledger.Health{Nodes: nodes, Members: members}, nil
}
