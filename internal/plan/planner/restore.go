package planner

import (
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// CheckRestore allows the snapshot's minor versions of Kubernetes and etcd, or the next, as an upgrade would.
// etcd's patch release does not matter, since a restore has only one member.
func CheckRestore(cluster spec.Cluster, kubernetes spec.Version, etcd spec.EtcdVersion) (problems spec.Problems) {
	if step := cluster.KubernetesVersion.Minor - kubernetes.Minor; !kubernetes.IsZero() && (step < 0 || step > 1) {
		problems.Add("kubernetesVersion", fmt.Sprintf("%s cannot start from a snapshot of %s", cluster.KubernetesVersion, kubernetes),
			"use the snapshot's minor version or the next, or a newer snapshot")
		return problems
	}
	if want, certain := cluster.EtcdMinor(); !etcd.IsZero() && (want < etcd.Minor && certain || want > etcd.Minor+1) {
		problems.Add(etcdField(cluster), fmt.Sprintf("etcd 3.%d cannot start from a snapshot of etcd 3.%d", want, etcd.Minor),
			fmt.Sprintf("use the kubernetesVersion and %s that the cluster had at the backup", spec.EtcdTagField))
	}
	return problems
}

// CheckQuota refuses a snapshot that would leave the new etcd no room for the writes with which a cluster starts.
func CheckQuota(cluster spec.Cluster, used int64) (problems spec.Problems) {
	if quota, limited := cluster.EtcdQuota(); limited && quota < used+used/8 {
		const gib = 1 << 30
		ample := (used + used/2 + gib - 1) / gib * gib
		problems.Add(spec.EtcdQuotaField, fmt.Sprintf("the snapshot takes %d bytes, so the restored etcd would be full at once", used),
			fmt.Sprintf("set it to %d", ample))
	}
	return problems
}

// CheckDisk refuses a control plane whose disk cannot hold a snapshot beside the data that is restored from it.
func CheckDisk(cluster spec.Cluster, snapshotBytes int64) (problems spec.Problems) {
	// The least that a node's system and images take. The guest checks what is really free.
	const system = 4 * spec.GiB
	pool, _ := cluster.Pool(spec.ControlPlanePool)
	snapshot := spec.Size(snapshotBytes)
	if pool.Disk < system+2*snapshot {
		ample := (4*system + 3*snapshot + spec.GiB - 1) / spec.GiB * spec.GiB
		problems.Add("controlPlane.disk",
			fmt.Sprintf("%s does not hold the system, a snapshot of %d bytes, and the data that is restored from it", pool.Disk, snapshotBytes),
			"set it to "+ample.String())
	}
	return problems
}

// ResumesRestore tells whether a restore has started the cluster, and its update ended before it had dealt with the nodes.
func (in Input) ResumesRestore() bool {
	return in.Last.Restored > 0 && slices.ContainsFunc(in.VMs, func(vm machine.VM) bool {
		return in.isRestored(vm) && vm.Status.RunsInit && vm.Status.Claims == 0
	})
}

// awaitsRejoin tells whether a worker lacks its Node because of a restore. The cluster then knows nothing of its volumes.
func (in Input) awaitsRejoin(vm machine.VM) bool {
	_, registered := in.Health.Nodes[vm.Name.String()]
	return !registered && (vm.Status.Rejoining || in.ResumesRestore())
}

// isRestored tells whether a VM holds the data of the last restore.
func (in Input) isRestored(vm machine.VM) bool {
	return vm.Name.IsControlPlane() && vm.HasJoined() && vm.Name.Generation >= in.Last.Restored
}

// Restored returns the value for Plan.Restored. It is zero again if a restore was abandoned in favour of the old control plane.
func (in Input) Restored(plan Plan) (generation int) {
	if !plan.Initializing || in.Cluster.Restore == nil {
		if slices.ContainsFunc(in.VMs, in.isRestored) {
			return in.Last.Restored
		}
		return 0
	}
	generation = plan.Generation
	for _, entry := range plan.Pools[spec.ControlPlanePool] {
		name, _ := machine.ParseName(in.Cluster.Name, entry.Name)
		generation = min(generation, name.Generation)
	}
	return generation
}

// CheckNoOldControlPlane refuses a control plane that has come back after a restore took its place. It has the same keys but another etcd,
// so the endpoint may lead to either, and a roll would destroy the only copy of what the snapshot lacked.
func (in Input) CheckNoOldControlPlane() (problems spec.Problems) {
	if !slices.ContainsFunc(in.VMs, in.isRestored) {
		return nil
	}
	for _, vm := range in.VMs {
		if vm.Name.IsControlPlane() && vm.HasJoined() && !in.isRestored(vm) {
			problems.Add("controlPlane", vm.Name.String()+" is from before the last restore, and would split the cluster whenever it runs",
				"power it off at once, and remove it from the inventory, which keeps its files")
		}
	}
	return problems
}
