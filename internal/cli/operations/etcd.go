package operations

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/clients/etcd"
	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle/upkeep"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/state"
)

// controlPlaneAccess is every way to a control plane that is Slipway's.
type controlPlaneAccess struct {
	channelAccess
	settings spec.Cluster
	api      *kube.Client
	etcd     *etcd.Client
}

// withControlPlane gives work those of a cluster in the stack's state. An empty name is the only one.
func (s *Stack) withControlPlane(ctx context.Context, name string, work func(controlPlaneAccess) error) error {
	exported, records, err := s.records(ctx)
	if err != nil {
		return err
	}
	cluster, api, members, err := reach(exported, name)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(records, func(r state.Record) bool { return r.Name() == cluster.Name })
	if i < 0 {
		return state.ErrNoCluster
	}
	return s.withChannel(ctx, records[i], func(access channelAccess) error {
		// The lock of a fenced state keeps no update away.
		if err := machine.CheckOwner(access.VMs, access.Identity.Owner); err != nil {
			return err
		}
		if err := machine.CheckStarted(access.VMs); err != nil {
			return err
		}
		return work(controlPlaneAccess{channelAccess: access, settings: records[i].Settings(), api: api, etcd: members})
	})
}

func (a controlPlaneAccess) upkeep() *upkeep.Etcd {
	return upkeep.Connect(a.settings, a.etcd, a.Channel, a.VMs)
}

func (s *Stack) reportOnEtcd(message string) {
	s.engine.Report(Event{Subject: "etcd", Message: message})
}

// Defragmentation is what Defragment has done.
type Defragmentation struct{ upkeep.Result }

// Defragment shrinks the database of each etcd member, and clears a NOSPACE alarm if there is room afterwards. It holds the
// stack's lock meanwhile. An empty cluster is the stack's only one.
func (s *Stack) Defragment(ctx context.Context, cluster string) (done Defragmentation, err error) {
	err = s.engine.Hold(ctx, "slipway etcd defrag", func(ctx context.Context) error {
		return s.withControlPlane(ctx, cluster, func(access controlPlaneAccess) (err error) {
			done.Result, err = access.upkeep().Defragment(ctx, s.reportOnEtcd)
			return err
		})
	})
	return done, err
}

// Text is the result for a terminal or a log.
func (d Defragmentation) Text() string {
	rows := [][]string{{"etcd member", "Before", "After", "Quota"}}
	for _, m := range d.Members {
		rows = append(rows, []string{m.Name, upkeep.MiB(m.Before), upkeep.MiB(m.After), quotaText(m.Quota)})
	}
	text := table(rows)
	if len(d.Skipped) > 0 {
		text += fmt.Sprintf("Left out, since not healthy: %s.\n", strings.Join(d.Skipped, ", "))
	}
	if d.AlarmCleared {
		text += "The NOSPACE alarm is cleared, and etcd takes writes again.\n"
	}
	return text
}

func quotaText(quota int64) string {
	if quota <= 0 {
		return "none"
	}
	return upkeep.MiB(quota)
}
