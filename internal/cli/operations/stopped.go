package operations

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/state"
)

// checkStarted returns machine.Stopped if vCenter has said so.
func (seen survey) checkStarted() error {
	return machine.CheckStarted(slices.Collect(maps.Values(seen.vms)))
}

// refuseStopped is for before a refresh, which would fail on the silent API before any plan could say why. All else that keeps
// it from looking is left to what follows.
func (s *Stack) refuseStopped(ctx context.Context) error {
	_, records, _ := s.records(ctx)
	for _, record := range records {
		vms, _ := s.listVMs(ctx, record)
		if err := (survey{vms: vms}).checkStarted(); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// addStopped leaves out all that follows from the stop.
func (s *Status) addStopped(seen survey, machines []machineView) {
	s.Stopped = true
	s.problem("%v", seen.checkStarted())
	for _, m := range machines {
		if m.State == broken || m.State == unseen {
			m.State = "stopped"
		}
		s.Nodes = append(s.Nodes, m.NodeStatus)
	}
}

// poolsAreOfStoppedClusters tells whether a stack has added pools, and each is of a stopped cluster of the same stack. A destroy
// cannot take their nodes out of that, and need not, since it goes too.
func (s *Stack) poolsAreOfStoppedClusters(ctx context.Context) bool {
	exported, records, err := s.records(ctx)
	pools := slices.DeleteFunc(slices.Clone(records), func(r state.Record) bool { return r.Config.External == nil })
	if err != nil || len(pools) == 0 {
		return false
	}
	stoppedAuthorities := map[string]bool{}
	for _, record := range records {
		cluster, err := state.Find(exported, record.Name())
		if err != nil || record.Config.External != nil {
			continue
		}
		// The destroy says what is wrong with vCenter.
		vms, _ := s.listVMs(ctx, record)
		stoppedAuthorities[strings.TrimSpace(cluster.Identity.Kubernetes.Certificate)] = survey{vms: vms}.checkStarted() != nil
	}
	return !slices.ContainsFunc(pools, func(pool state.Record) bool {
		external, err := kube.ParseExternal(pool.Config.External.Kubeconfig)
		return err != nil || !stoppedAuthorities[strings.TrimSpace(external.Authority)]
	})
}
