package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/backups/restore"
	"github.com/slipway/slipway/internal/clients/backup"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/plan/quorum"
)

const (
	// healthTimeout rides out a failover, and keeps the refusal for a dead cluster quick.
	healthTimeout = 30 * time.Second
	// lagTimeout outlasts the 50 seconds that Kubernetes takes to call a silent node NotReady.
	lagTimeout = 90 * time.Second
)

// Plan adds what vCenter and the cluster hold to the planner's input. It changes nothing. When the error is a
// spec.Problems, the plan still says which pools would get VMs.
func (o *Operator) Plan(ctx context.Context, in planner.Input) (planner.Plan, error) {
	// Before all else, since what follows may lead to giving a control plane up.
	var snapshot backup.Summary
	if o.Cluster.Restore != nil {
		var err error
		snapshot, err = restore.Verify(ctx, *o.Cluster.Restore, o.Cluster.Backups, o.Identity)
		if err != nil {
			return planner.Plan{}, spec.Problems{restore.Problem(err)}
		}
	}
	vms, err := o.observeVMs(ctx, Everything)
	if err != nil {
		return planner.Plan{}, err
	}
	in.Cluster, in.VMs, in.DigestKey, in.Now = o.Cluster, o.asRepaired(vms, in.Repairs), o.Identity.DigestKey(), time.Now()
	in.Initialized = in.Initialized || o.isRecovered()
	aside, err := o.planSetAside(ctx, vms)
	if err := cmp.Or(err, in.CheckNoOldControlPlane().Err()); err != nil {
		return planner.Plan{}, err
	}
	readHealth := o.readHealth
	if o.Cluster.IsHosted() {
		readHealth = o.readExternalHealth
	}
	problems, err := readHealth(ctx, &in)
	if err != nil {
		return planner.Plan{}, err
	}
	if !in.Live() {
		if (in.Last.Generation > 0 || o.isRecovered()) && !slices.ContainsFunc(vms, func(vm machine.VM) bool { return vm.Status.RunsInit }) {
			if err := o.checkAPIDown(ctx); err != nil {
				return planner.Plan{}, err
			}
		}
		if o.Cluster.Restore != nil {
			problems = slices.Concat(problems, planner.CheckRestore(o.Cluster, snapshot.Version, snapshot.Etcd),
				planner.CheckQuota(o.Cluster, snapshot.Used), planner.CheckDisk(o.Cluster, snapshot.Bytes))
		}
	}

	plan, err := planner.Make(in)
	refusals, refused := errors.AsType[spec.Problems](err)
	if err != nil && !refused {
		return planner.Plan{}, err
	}
	plan.Restored, plan.Forecast.ResumesRestore = in.Restored(plan), in.ResumesRestore()
	plan.Rejoined = o.findRejoined(ctx, in)
	plan.Forecast.OnHold = heldNodes(in, plan)
	describeSetAside(&plan, aside)
	clock, err := o.checkClock(ctx, in, plan)
	if err != nil {
		return planner.Plan{}, err
	}
	problems = slices.Concat(clock, problems, refusals, o.planVolumes(ctx, in, &plan), o.checkTakenBack(ctx, in, plan))
	return plan, problems.Err()
}

// readHealth fills in the cluster's health, if the plan needs it.
func (o *Operator) readHealth(ctx context.Context, in *planner.Input) (problems spec.Problems, err error) {
	if !in.NeedsHealth() {
		return nil, nil
	}
	in.Health, err = wait.Value(ctx, healthTimeout, o.health)
	if err != nil {
		return spec.Problems{o.diagnose(ctx, *in, err)}, ctx.Err()
	}
	return nil, o.awaitStableHealth(ctx, in)
}

// awaitStableHealth waits for news that is known to lag: that a deleted VM's node is dead, and that a new member
// can be reached. What has not changed by then is for the planner to judge.
func (o *Operator) awaitStableHealth(ctx context.Context, in *planner.Input) error {
	for deadline := time.Now().Add(lagTimeout); time.Now().Before(deadline); {
		alarmed := slices.ContainsFunc(in.Health.Members, func(m quorum.Member) bool { return m.Alarmed })
		if alarmed || len(in.NodesWithoutVM()) == 0 && (o.Cluster.IsHosted() || in.Health.Members.CheckQuorum() == nil) {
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

func (o *Operator) health(ctx context.Context) (*planner.Health, error) {
	nodes, err := o.API.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	health := &planner.Health{Nodes: nodes}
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
