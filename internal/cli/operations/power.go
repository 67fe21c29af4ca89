package operations

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/lifecycle/power"
	"github.com/slipway/slipway/internal/plan/machine"
)

// PowerPlan is what a stop or a start will do.
type PowerPlan = power.Plan

// The defaults of Stop's and Start's timeouts.
const (
	ShutdownTimeout = power.ShutdownTimeout
	StartTimeout    = power.StartTimeout
)

// withPower gives work one cluster or added pool of the stack's state, or with an empty name each.
func (s *Stack) withPower(ctx context.Context, cluster string, work func(power.Stack) error) error {
	exported, records, err := s.records(ctx)
	if err != nil {
		return err
	}
	chosen, err := records.Choose(cluster)
	if err != nil {
		return err
	}
	return s.engine.WithSettings(ctx, func(config map[string]string) error {
		var clusters []power.Cluster
		for _, record := range chosen {
			account, err := accountFor(config, record)
			if err != nil {
				return err
			}
			client := vcenter.New(account, false)
			// A session that cannot be ended expires by itself.
			defer func() { _ = client.Close(context.WithoutCancel(ctx)) }()
			c := power.Cluster{
				Name: record.Name(), Settings: record.Settings(), VMs: client.ClusterVMs(record.Name(), record.Identity.ClusterID),
				Owner: record.Identity.Owner,
			}
			// VMs can be shut down and powered on without the API, of which an unfinished creation has recorded nothing.
			switch api, members, err := connect(exported, record); {
			case err != nil:
				s.warn(fmt.Sprintf("The stack has no way into %s, so only its VMs are looked at: %v.", record.Name(), err))
			case members == nil:
				c.API = api
			default:
				c.API, c.Etcd, c.AuthorityExpiry = api, members, record.Identity.AuthorityExpiry
			}
			clusters = append(clusters, c)
		}
		return work(s.powerOf(clusters...))
	})
}

func (s *Stack) powerOf(clusters ...power.Cluster) power.Stack {
	progress := func(message string) { s.engine.Report(Event{Subject: s.Name(), Message: message}) }
	return power.Stack{Clusters: clusters, Progress: progress, Warn: s.warn}
}

func (s *Stack) warn(message string) { s.engine.Report(Event{Warning: true, Message: message}) }

// PlanStop changes nothing. An empty cluster is each of the stack's.
func (s *Stack) PlanStop(ctx context.Context, cluster string) (plan PowerPlan, err error) {
	err = s.withPower(ctx, cluster, func(stack power.Stack) (err error) {
		plan, err = stack.PlanStop(ctx)
		return err
	})
	return plan, err
}

// Stop takes the plan's backups, and shuts the VMs down. It holds the stack's lock meanwhile.
func (s *Stack) Stop(ctx context.Context, cluster string, plan PowerPlan, timeout time.Duration) error {
	return s.engine.Hold(ctx, "slipway stop", func(ctx context.Context) error {
		for _, name := range plan.Backups {
			s.engine.Report(Event{Subject: s.Name(), Message: "backing up " + name})
			backup, err := s.StoreBackup(ctx, name)
			if err != nil {
				return fmt.Errorf("backing up %s: %w\nNo VM was shut down. Put that right, or stop without a backup with --no-backup", name, err)
			}
			s.engine.Report(Event{Subject: s.Name(), Message: "backed up to " + backup.File, Done: true})
		}
		return s.withPower(ctx, cluster, func(stack power.Stack) error { return stack.Stop(ctx, timeout) })
	})
}

// PlanStart changes nothing. An empty cluster is each of the stack's.
func (s *Stack) PlanStart(ctx context.Context, cluster string) (plan PowerPlan, err error) {
	err = s.withPower(ctx, cluster, func(stack power.Stack) (err error) {
		plan, err = stack.PlanStart(ctx)
		return err
	})
	return plan, err
}

// Start powers the VMs on, and returns once the nodes are Ready. It holds the stack's lock meanwhile.
func (s *Stack) Start(ctx context.Context, cluster string, timeout time.Duration) error {
	return s.engine.Hold(ctx, "slipway start", func(ctx context.Context) error {
		return s.withPower(ctx, cluster, func(stack power.Stack) error { return stack.Start(ctx, timeout) })
	})
}

// IsStopped tells whether an error is the refusal to recover a stopped cluster.
func IsStopped(err error) bool {
	_, stopped := errors.AsType[machine.Stopped](err)
	return stopped
}

// CheckStarted refuses a stopped cluster. All else that keeps it from looking is left to the plan.
func (r *Recovery) CheckStarted(ctx context.Context) error {
	err := r.withStatedControlPlane(ctx, func(access controlPlaneAccess) error {
		ctx, cancel := context.WithTimeout(ctx, listTimeout)
		defer cancel()
		vms, err := access.ClusterVMs.List(ctx, func(machine.Name) bool { return true })
		if err != nil {
			return err
		}
		return machine.CheckStarted(vms)
	})
	if IsStopped(err) {
		return err
	}
	return ctx.Err()
}

// Start is Stack.Start for a cluster whose state is lost, and goes by the recovered keys. It fails only if the cluster stays
// stopped, since the recovery that follows says what to do about the rest.
func (r *Recovery) Start(ctx context.Context) error {
	err := r.withStatedControlPlane(ctx, func(access controlPlaneAccess) error {
		return r.powerOf(power.Cluster{
			Name: r.kit.Cluster, Settings: access.settings, VMs: access.ClusterVMs, API: access.api, Etcd: access.etcd,
			// A recovery outranks every state.
			Owner: machine.NextOwner(time.Now(), access.Identity.Owner, access.VMs),
		}).Start(ctx, StartTimeout)
	})
	if err == nil || r.CheckStarted(ctx) != nil {
		return err
	}
	r.warn("The cluster has not come back whole: " + err.Error())
	return nil
}
