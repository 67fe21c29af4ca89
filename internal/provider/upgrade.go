package provider

import (
	"context"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/wire"
)

// controlPlanes are those that have joined. Their marks tell how far an upgrade has come, which state cannot after a kill.
type controlPlanes []machine.VM

func servingControlPlanes(ctx context.Context, clusterVMs ClusterVMs, restore *spec.Restore) (controlPlanes, error) {
	vms, err := clusterVMs.List(ctx, machine.Name.IsControlPlane)
	return slices.DeleteFunc(vms, func(vm machine.VM) bool { return !vm.HasJoined() || lifecycle.WillBeSetAside(restore, vm) }), err
}

func versionsOf(cluster spec.Cluster) wire.Versions {
	return wire.Versions{Kubernetes: cluster.KubernetesVersion, EtcdImageTag: cluster.ControlPlane.EtcdImageTag}
}

func runs(vm machine.VM, versions wire.Versions) bool {
	return vm.Mark.Version == versions.Kubernetes && vm.Mark.Shape["etcdImageTag"] == versions.EtcdImageTag
}

func (all controlPlanes) anyRuns(versions wire.Versions) bool {
	return slices.ContainsFunc(all, func(vm machine.VM) bool { return runs(vm, versions) })
}

func (all controlPlanes) allRun(versions wire.Versions) bool {
	return !slices.ContainsFunc(all, func(vm machine.VM) bool { return !runs(vm, versions) })
}

// upgradeBegins tells whether one of the planned control planes would be the first to run the cluster's versions.
func (all controlPlanes) upgradeBegins(cluster spec.Cluster, planned []string) bool {
	isNew := func(name string) bool {
		return !slices.ContainsFunc(all, func(vm machine.VM) bool { return vm.Name.String() == name })
	}
	return len(all) > 0 && !all.anyRuns(versionsOf(cluster)) && slices.ContainsFunc(planned, isNew)
}

// foreseeBackup adds the backup before an upgrade to the plan for people.
func (g *planning) foreseeBackup(ctx context.Context, plan *planner.Plan) error {
	settings := g.in.Cluster
	if settings.Backups == nil || g.cluster == nil || g.keepsHealthy() {
		return nil
	}
	serving, err := servingControlPlanes(ctx, g.cluster.clusterVMs, settings.Restore)
	if serving.upgradeBegins(settings, wire.PlannedControlPlanes(*plan)) {
		plan.Forecast.Backup = settings.Backups.URL
	}
	return err
}
