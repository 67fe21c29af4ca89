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

const (
	// healthTimeout rides out a failover, and keeps the refusal for a dead cluster quick.
	healthTimeout = 30 * time.Second
	// lagTimeout outlasts the 50 seconds that Kubernetes takes to call a silent node NotReady.
	lagTimeout = 90 * time.Second
)

// Plan adds what vCenter and the cluster hold to the ledger's input. It changes nothing. When the error is a
// spec.Problems, the plan still says which pools would get VMs.
func (o *Operator) Plan(ctx context.Context, in ledger.Input) (ledger.Plan, error) {
	vms, err := o.observe(ctx, Everything)
	if err != nil {
		return ledger.Plan{}, err
	}
	in.Cluster, in.VMs, in.DigestKey, in.Now = o.Cluster, vms, o.Identity.DigestKey(), time.Now()
	examine := o.examine
	if o.Cluster.IsHosted() {
		examine = o.examineExternal
	}
	problems, err := examine(ctx, &in)
	if err != nil {
		return ledger.Plan{}, err
	}
	if !in.Live() {
		if in.Last.Generation > 0 && !slices.ContainsFunc(vms, func(vm machine.VM) bool { return vm.Status.Founder }) {
			if err := o.checkSilent(ctx); err != nil {
				return ledger.Plan{}, err
			}
		}
		if restore := o.Cluster.Restore; restore != nil {
			problems = append(problems, o.checkSnapshot(restore.Snapshot)...)
		}
	}

	plan, err := ledger.Make(in)
	refusals, _ := errors.AsType[spec.Problems](err)
	return plan, append(problems, refusals...).Err()
}

// examine fills in the cluster's health, if the plan needs it.
func (o *Operator) examine(ctx context.Context, in *ledger.Input) (problems spec.Problems, err error) {
	if !in.NeedsHealth() {
		return nil, nil
	}
	if in.Health, err = wait.Value(ctx, healthTimeout, o.health); err != nil {
		problems.Add("controlPlane", "no machine can change while the cluster does not answer: "+err.Error(), ledger.RemedyForLostQuorum)
		return problems, nil
	}
	return nil, o.letHealthSettle(ctx, in)
}

// checkSnapshot verifies the file, and that its versions can be restored.
func (o *Operator) checkSnapshot(path string) (problems spec.Problems) {
	summary, err := backup.Verify(path, o.Identity)
	if err != nil {
		problems.Add("restore.snapshot", err.Error(), "name a file that `slipway backup` wrote for this stack")
		return problems
	}
	return ledger.CheckRestore(o.Cluster, summary.Version, summary.Etcd)
}

// letHealthSettle waits for news that is known to lag: that a deleted VM's node is dead, and that a new member
// can be reached. What has not changed by then is for the ledger to judge.
func (o *Operator) letHealthSettle(ctx context.Context, in *ledger.Input) error {
	for deadline := time.Now().Add(lagTimeout); time.Now().Before(deadline); {
		if len(in.Unseen()) == 0 && (o.Cluster.IsHosted() || in.Health.Members.CheckQuorum() == nil) {
			break
		}
		o.Progress(ctx, "waiting for the cluster to report on all its nodes")
		if err := wait.Pause(ctx, 2*time.Second); err != nil {
			return err
		}
		if health, err := o.health(ctx); err == nil {
			in.Health = health
		}
	}
	return nil
}

func (o *Operator) health(ctx context.Context) (*ledger.Health, error) {
	nodes, err := o.API.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	health := &ledger.Health{Nodes: nodes}
	if o.Cluster.IsHosted() {
		health.Version, err = o.API.Version(ctx)
	} else {
		health.Members, err = o.Etcd.Members(ctx)
	}
	if err != nil {
		return nil, err
	}
	return health, nil
}
