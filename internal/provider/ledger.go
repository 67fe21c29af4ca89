package provider

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/backup"
	"github.com/slipway/slipway/internal/ledger"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/machine"
	"github.com/slipway/slipway/internal/pki"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/wait"
	"github.com/slipway/slipway/internal/wire"
)

// healthTimeout rides out a failover, and keeps the refusal for a dead cluster quick.
const healthTimeout = 30 * time.Second

// ledgerResource plans each update. Every VM waits for it, so what it refuses is refused before any change,
// with or without a preview.
type ledgerResource struct {
	*session
	// planned carries the plan from the diff to the update that follows it. An instance of the provider
	// serves one ledger.
	mu      sync.Mutex
	planned *wire.LedgerState
}

func (l *ledgerResource) create(ctx context.Context, in wire.LedgerInputs, _ bool) (wire.LedgerState, error) {
	return l.plan(ctx, in, wire.LedgerState{})
}

func (l *ledgerResource) diff(ctx context.Context, in wire.LedgerInputs, old wire.LedgerState) (changes, error) {
	state, err := l.plan(ctx, in, old)
	if err != nil || state.Plan.SameMachines(old.Plan) {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.planned = &state
	return changes{"cluster": p.Update}, nil
}

func (l *ledgerResource) update(ctx context.Context, in wire.LedgerInputs, old wire.LedgerState, _ bool) (wire.LedgerState, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.planned != nil {
		return *l.planned, nil
	}
	return l.plan(ctx, in, old)
}

func (*ledgerResource) delete(context.Context, wire.LedgerState) error { return nil }

func (l *ledgerResource) plan(ctx context.Context, in wire.LedgerInputs, old wire.LedgerState) (state wire.LedgerState, err error) {
	input := ledger.Input{Cluster: in.Cluster, Last: old.Plan, Now: time.Now()}
	sightings, err := l.vcenter.Fleet(in.Cluster.Name, "").Survey(ctx)
	if err != nil {
		return state, err
	}
	for _, sighting := range sightings {
		input.Taken = append(input.Taken, sighting.Name)
	}
	var problems spec.Problems
	if in.Identity != "" {
		if problems, err = l.observe(ctx, in.Identity, &input); err != nil {
			return state, err
		}
	}
	state.Plan, err = ledger.Make(input)
	refusals, _ := errors.AsType[spec.Problems](err)

	// Machines that exist need no template, so one may be deleted after use.
	var cloning []spec.Pool
	state.Sites = map[string]machine.Site{}
	for _, pool := range in.Cluster.Pools() {
		site, known := old.Sites[pool.Name]
		if known {
			state.Sites[pool.Name] = site
		}
		if state.Plan.Adds(pool.Name) || !known && *pool.Replicas > 0 {
			cloning = append(cloning, pool)
		}
	}
	sites, unfit, err := l.vcenter.Resolve(ctx, in.Cluster, cloning)
	if err != nil {
		return state, err
	}
	maps.Copy(state.Sites, sites)
	return state, slices.Concat(problems, refusals, unfit).Err()
}

// observe fills in what vCenter and the cluster hold.
func (l *ledgerResource) observe(ctx context.Context, encoded string, input *ledger.Input) (problems spec.Problems, err error) {
	identity, err := pki.DecodeIdentity(encoded)
	if err != nil {
		return nil, err
	}
	if input.VMs, err = lifecycle.Observe(ctx, l.vcenter.Fleet(input.Cluster.Name, identity.ID), lifecycle.Everything); err != nil {
		return nil, err
	}
	if restore := input.Cluster.Restore; restore != nil && input.Live() {
		p.GetLogger(ctx).Warning("restore does nothing while a control plane VM exists. Remove it, so that this snapshot is not restored by surprise later.")
	} else if restore != nil {
		if _, err := backup.Verify(restore.Snapshot, identity); err != nil {
			problems.Add("restore.snapshot", err.Error(), "name a file that `slipway backup` wrote for this stack")
		}
	}

	founding := slices.ContainsFunc(input.VMs, func(vm machine.VM) bool { return vm.Status.Founder })
	unseen := !input.Live() && !founding && input.Last.Generation > 0
	if !unseen && !input.NeedsHealth() {
		return problems, nil
	}
	c, err := l.open(input.Cluster, identity)
	if err != nil {
		return nil, err
	}
	if unseen {
		return problems, lifecycle.CheckSilent(ctx, c.API)
	}
	if input.Health, err = wait.Value(ctx, healthTimeout, c.Health); err != nil {
		problems.Add("controlPlane", "no machine can change while the cluster does not answer: "+err.Error(), ledger.RemedyForLostQuorum)
	}
	return problems, nil
}
