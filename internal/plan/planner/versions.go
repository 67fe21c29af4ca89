package planner

import (
	"fmt"
	"maps"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// checkVersions compares the spec with the machines that have joined, not with the last spec, so that an upgrade
// whose first machine failed can be reverted.
func (in Input) checkVersions() spec.Problems {
	want := in.Cluster.KubernetesVersion
	var problems spec.Problems
	if in.Health != nil && in.Cluster.IsHosted() {
		problems = CheckSkew(in.Cluster, in.changingPools(), in.Health.Version)
	}
	seen := map[string]bool{}
	for _, vm := range in.Nodes() {
		have := vm.Mark.Version
		key := vm.Name.Pool + " " + have.String()
		if !vm.HasJoined() || seen[key] {
			continue
		}
		seen[key] = true
		switch {
		case want.Compare(have) < 0:
			problems.Add("kubernetesVersion", fmt.Sprintf("%s is a downgrade: %s runs %s", want, vm.Name, have),
				fmt.Sprintf("use %s or later", have))
		case vm.Name.IsControlPlane() && want.Minor > have.Minor+1:
			problems.Add("kubernetesVersion", fmt.Sprintf("%s skips a minor version: %s runs %s", want, vm.Name, have),
				fmt.Sprintf("finish an upgrade to 1.%d first", have.Minor+1))
		case want.Minor > have.Minor+spec.MaxSkew:
			problems.Add("kubernetesVersion", fmt.Sprintf("%s would leave %s (%s) too far behind", want, vm.Name, have),
				fmt.Sprintf("upgrade the pool %s first", vm.Name.Pool))
		}
	}
	return append(problems, in.checkForeignNodes()...)
}

// checkForeignNodes keeps an upgrade of the control plane within reach of the nodes that other plans have joined, such as
// those of a pool that was added on its own.
func (in Input) checkForeignNodes() spec.Problems {
	want := in.Cluster.KubernetesVersion
	upgrades := slices.ContainsFunc(in.VMs, func(vm machine.VM) bool { return vm.Name.IsControlPlane() && vm.Mark.Version.Minor < want.Minor })
	if in.Health == nil || !upgrades {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(in.Health.Nodes)) {
		if node := in.Health.Nodes[name]; node.Foreign && !node.Version.IsZero() && want.Minor > node.Version.Minor+spec.MaxSkew {
			message := fmt.Sprintf("%s would leave %s (%s) too far behind", want, name, node.Version)
			return spec.Problems{{Field: "kubernetesVersion", Message: message, Remedy: "upgrade its pool first, where that is declared"}}
		}
	}
	return nil
}

// checkPoolVersions lets a pool go back only to a version that one of its nodes still runs.
func (in Input) checkPoolVersions() spec.Problems {
	var problems spec.Problems
	for _, pool := range in.Cluster.Workers() {
		var oldest spec.Version
		for _, vm := range in.VMs {
			if vm.Name.Pool == pool.Name && vm.HasJoined() && (oldest.IsZero() || vm.Mark.Version.Compare(oldest) < 0) {
				oldest = vm.Mark.Version
			}
		}
		// A downgrade of the whole cluster has been reported as that.
		if pool.KubernetesVersion.Compare(oldest) < 0 && pool.KubernetesVersion != in.Cluster.KubernetesVersion {
			problems.Add(pool.Field+".kubernetesVersion", fmt.Sprintf("%s is a downgrade: the pool runs %s", pool.KubernetesVersion, oldest),
				fmt.Sprintf("use %s or later, or add a new pool", oldest))
		}
	}
	return problems
}

// CheckSkew compares some of the pools with the version of an external control plane.
func CheckSkew(cluster spec.Cluster, pools []spec.Pool, server spec.Version) (problems spec.Problems) {
	for _, pool := range pools {
		field, version := versionField(cluster, pool), pool.KubernetesVersion
		switch {
		case *pool.Replicas == 0:
		case version.Minor > server.Minor:
			problems.Add(field, fmt.Sprintf("%s is newer than the external control plane's %s", version, server),
				"upgrade the control plane first")
		case server.Minor > version.Minor+spec.MaxSkew:
			problems.Add(field,
				fmt.Sprintf("%s is more than %d minor releases behind the external control plane's %s", version, spec.MaxSkew, server),
				fmt.Sprintf("use 1.%d or later", server.Minor-spec.MaxSkew))
		}
	}
	return problems
}

// checkIssuers keeps old and new API servers able to read each other's tokens during a roll. Otherwise a
// new node's own pods would be turned away, and it would never become Ready.
func (in Input) checkIssuers() (problems spec.Problems) {
	const field = "serviceAccounts.alsoAccept"
	want := in.Cluster.ServiceAccounts.Issuers()
	for _, vm := range in.VMs {
		if !vm.Name.IsControlPlane() || !vm.HasJoined() {
			continue
		}
		have := vm.Mark.Shape.Issuers()
		if !slices.Contains(have, want[0]) {
			problems.Add(field, "the running control plane would reject the tokens of the new issuer "+want[0],
				"take the change back, add that URL here, run an update, and then make the change")
		}
		if !slices.Contains(want, have[0]) {
			problems.Add(field, "the new control plane would reject the tokens that pods hold from "+have[0], "add that URL here")
		}
	}
	return problems
}
