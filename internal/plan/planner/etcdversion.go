package planner

import (
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// etcdMinimumPatches has, by minor release, the patch release that etcd's upgrade guide requires on every member before the next minor joins.
var etcdMinimumPatches = map[int]int{5: 32, 6: 11}

// checkEtcdVersion refuses a new control plane whose etcd version cannot join the members. As in etcd itself, the
// oldest member decides, so an upgrade can be reverted while one member has not been upgraded.
func (in Input) checkEtcdVersion(slots []*slot) (problems spec.Problems) {
	// A wrong Kubernetes version is reported on its own, and would explain a wrong etcd version.
	if in.Health == nil || !in.KeepHealthy && len(in.checkVersions()) > 0 || !slices.ContainsFunc(slots, (*slot).needsVM) {
		return nil
	}
	known := slices.DeleteFunc(slices.Clone(in.Health.Members), func(m quorum.Member) bool { return m.Version.IsZero() })
	if len(known) == 0 {
		return nil
	}
	oldest := slices.MinFunc(known, func(a, b quorum.Member) int { return a.Version.Compare(b.Version) })
	have := oldest.Version
	minimum := minimumPatchOf(have)
	switch want, certain := in.Cluster.EtcdMinor(); {
	case want < have.Minor && certain:
		problems.Add(etcdField(in.Cluster),
			fmt.Sprintf("a new control plane would run etcd 3.%d, which is a downgrade: %s runs %s", want, oldest, have),
			fmt.Sprintf("set %s to %s", spec.EtcdTagField, have.ImageTag()))
	case want > have.Minor && have.Compare(minimum) < 0:
		problems.Add(etcdField(in.Cluster),
			fmt.Sprintf("a new control plane would run etcd 3.%d, which needs %s or later on every member first: %s runs %s",
				want, minimum, oldest, have),
			in.upgradeEtcdFirst(minimum))
	case want > have.Minor+1:
		problems.Add(etcdField(in.Cluster),
			fmt.Sprintf("a new control plane would run etcd 3.%d, which skips a minor version: %s runs %s", want, oldest, have),
			in.upgradeEtcdFirst(minimumPatchOf(spec.EtcdVersion{Minor: have.Minor + 1})))
	}
	return problems
}

func minimumPatchOf(v spec.EtcdVersion) spec.EtcdVersion {
	return spec.EtcdVersion{Minor: v.Minor, Patch: etcdMinimumPatches[v.Minor]}
}

// upgradeEtcdFirst is the remedy of upgrading through another version of etcd first. That can share a roll with the
// upgrade of Kubernetes, unless the new kubeadm cannot start that version.
func (in Input) upgradeEtcdFirst(through spec.EtcdVersion) string {
	step := fmt.Sprintf("set %s to %s and run an update; then ", spec.EtcdTagField, through.ImageTag())
	if through.Minor < in.Cluster.KubernetesVersion.OldestEtcdMinor() {
		return "take the upgrade back, " + step + "remove the tag and upgrade"
	}
	if tag := in.Cluster.ControlPlane.EtcdImageTag; tag != "" {
		return step + "set it to " + tag + " again"
	}
	return step + "remove it and run the update again"
}

// etcdField is the setting that chose etcd's version.
func etcdField(cluster spec.Cluster) string {
	if cluster.ControlPlane.EtcdImageTag != "" {
		return spec.EtcdTagField
	}
	return "kubernetesVersion"
}
