package planner

import (
	"fmt"
	"maps"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// checkVersions takes it that the whole control plane gets the settings' version first. These are for when it does not.

// oldestHeld returns the control plane with the oldest version among those that stay behind the settings'.
func (in Input) oldestHeld(controlPlane []*slot) (oldest *machine.VM) {
	version := in.Cluster.KubernetesVersion
	for _, s := range controlPlane {
		if s.entry.Held && s.kept.Mark.Version.Compare(version) < 0 {
			oldest, version = s.kept, s.kept.Mark.Version
		}
	}
	return oldest
}

// firstToJoin returns the name of a machine that has yet to join, if the pool has one.
func (w work) firstToJoin() (name string, found bool) {
	i := slices.IndexFunc(w.slots, func(s *slot) bool { return s.kept == nil || !s.kept.HasJoined() })
	if i < 0 {
		return "", false
	}
	return w.slots[i].entry.Name, true
}

// checkNewWorkers refuses a kubelet that would be newer than an API server which the update leaves as it is.
func (in Input) checkNewWorkers(pools []work, held *machine.VM) (problems spec.Problems) {
	server, version := in.oldestExternal()
	remedy := "finish the control plane's upgrade first"
	if held != nil {
		server, version = held.Name.String(), held.Mark.Version
		remedy = "raise --nodes so that the whole control plane is upgraded"
		if !in.Scope.Covers(spec.ControlPlanePool) {
			remedy = "add --pool " + spec.ControlPlanePool
		}
	}
	// A rebuild has checks of its own.
	if server == "" || held != nil && in.KeepHealthy {
		return nil
	}
	for _, w := range pools {
		name, joins := w.firstToJoin()
		if want := w.pool.KubernetesVersion; joins && !w.pool.IsControlPlane() && want.Minor > version.Minor {
			problems.Add(versionField(in.Cluster, w.pool),
				fmt.Sprintf("%s would run %s, which is newer than the API server on %s (%s)", name, want, server, version),
				fmt.Sprintf("%s; or set the kubernetesVersion of %s to %s, with an image that has that version", remedy, w.pool.Field, version))
		}
	}
	return problems
}

// oldestExternal finds an API server that is older than the one that has answered, if an external control plane has Nodes.
func (in Input) oldestExternal() (server string, version spec.Version) {
	if in.Health == nil || !in.Cluster.IsHosted() {
		return "", version
	}
	version = in.Health.Version
	for _, name := range slices.Sorted(maps.Keys(in.Health.Nodes)) {
		if node := in.Health.Nodes[name]; node.ControlPlane && node.Ready && !node.Version.IsZero() && node.Version.Minor < version.Minor {
			server, version = name, node.Version
		}
	}
	return server, version
}

func versionField(cluster spec.Cluster, pool spec.Pool) string {
	if pool.KubernetesVersion != cluster.KubernetesVersion {
		return pool.Field + ".kubernetesVersion"
	}
	return "kubernetesVersion"
}

// changingPools lists the worker pools, without those in which the update makes no machine because it holds them back.
func (in Input) changingPools() []spec.Pool {
	return slices.DeleteFunc(in.Cluster.Workers(), func(pool spec.Pool) bool {
		w := work{slots: in.slots(pool)}
		_, joins := w.firstToJoin()
		return !joins && slices.ContainsFunc(w.slots, func(s *slot) bool { return in.keepsWorking(s.Slot) })
	})
}
