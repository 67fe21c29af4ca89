package planner

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// With KeepHealthy the settings may be older or newer than the cluster. They say only how to rebuild what is gone or broken.

// reasonToReplace is replacementReason, except that where the update keeps what works, a machine that has served goes only if it
// is broken or named.
func (in Input) reasonToReplace(pool spec.Pool) func(machine.VM) string {
	replacementReason := in.replacementReason(pool)
	return func(vm machine.VM) string {
		ordinary := replacementReason(vm)
		unreached := func(address netip.Addr) bool { return !slices.Contains(vm.Mark.Backends, address) }
		switch {
		case !in.keepsWorking(vm.Name.Slot), !in.KeepHealthy && ordinary == "", vm.Status.Phase != machine.Joined || !vm.HasServed():
			return ordinary
		case slices.Contains(in.Cluster.Replace, vm.Name.String()):
			return "replace names it"
		case in.hasLeftEtcd(vm) && in.Scope.mayRepair(vm):
			return "it is no longer a member of etcd"
		case in.dueForRemediation(vm):
			return "it has been NotReady for longer than remediation.notReadyFor"
		case pool.Balancer && slices.ContainsFunc(in.controlPlanes, unreached):
			return "a control plane has an address that it does not forward to"
		}
		return in.repairReason(pool, vm, ordinary)
	}
}

func (in Input) hasLeftEtcd(vm machine.VM) bool {
	if in.Health == nil || !vm.Name.IsControlPlane() {
		return false
	}
	_, found := in.Health.Members.Find(vm.Name.String(), vm.Status.Address)
	return !found
}

// surplus names the machines that stay although the settings have no slot for them, and those of which only a Node or an etcd
// member is left. Nothing else would ever remove either, if the state that knew them is lost.
func (in Input) surplus(plan Plan) (names []string) {
	for _, vm := range in.VMs {
		if in.shrinks(vm.Name.Pool) && (!in.KeepHealthy || !in.isNewerThanState(vm)) {
			continue
		}
		name := vm.Name.String()
		clears := func(entry Entry) bool { return slices.Contains(entry.Clear, name) }
		if !vm.Name.WantedBy(in.Cluster) && !slices.ContainsFunc(plan.Pools[vm.Name.Pool], clears) {
			names = append(names, name)
		}
	}
	for _, name := range in.remnants() {
		// A later machine of the slot removes what is left of its predecessors.
		entry, _ := plan.Entry(name.Slot)
		if current, _ := machine.ParseName(in.Cluster.Name, entry.Name); !current.Succeeds(name) && !in.shrinks(name.Pool) {
			names = append(names, name.String())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// shrinks tells whether the update removes a pool's machines that have no slot.
func (in Input) shrinks(pool string) bool {
	return slices.Contains(in.Scaled, pool) || !in.KeepHealthy && in.Scope.Covers(pool)
}

// remnants lists the cluster's Nodes and etcd members that have no VM.
func (in Input) remnants() (names []machine.Name) {
	if in.Health == nil {
		return nil
	}
	for _, node := range in.Health.Nodes {
		if name, ours := node.Machine(in.Cluster.Name); ours {
			names = append(names, name)
		}
	}
	for _, member := range in.Health.Members {
		if name, ours := machine.ParseName(in.Cluster.Name, member.Name); ours {
			names = append(names, name)
		}
	}
	hasVM := map[machine.Name]bool{}
	for _, vm := range in.VMs {
		hasVM[vm.Name] = true
	}
	return slices.DeleteFunc(names, func(name machine.Name) bool { return hasVM[name] })
}

// checkSettings compares the settings with the cluster, as far as the plan applies them.
func (in Input) checkSettings() spec.Problems {
	switch {
	case !in.KeepHealthy:
		return slices.Concat(in.checkVersions(), in.checkPoolVersions(), in.checkIssuers(), in.checkProtectedPools(), in.checkNewerThanState(),
			in.checkControlPlaneCovered())
	case !in.Live():
		return in.checkVersions()
	}
	return nil
}

// checkRebuilds refuses a new machine that would not fit in with those that stay.
func (in Input) checkRebuilds(plan Plan, pools []work) (problems spec.Problems) {
	if !in.KeepHealthy || !in.Live() {
		return nil
	}
	for _, w := range pools {
		switch name, joins := w.firstToJoin(); {
		case !joins || w.pool.Balancer:
		case in.Cluster.IsHosted():
			return in.checkVersions()
		default:
			problems = append(problems, in.checkRebuild(plan, w.pool, name)...)
		}
	}
	return problems
}

func (in Input) checkRebuild(plan Plan, pool spec.Pool, name string) (problems spec.Problems) {
	running := slices.DeleteFunc(slices.Clone(in.VMs), func(vm machine.VM) bool { return !vm.Name.IsControlPlane() || !vm.HasJoined() })
	if staying := slices.DeleteFunc(slices.Clone(running), func(vm machine.VM) bool { return !plan.keeps(vm.Name) }); len(staying) > 0 {
		running = staying
	}
	slices.SortFunc(running, func(a, b machine.VM) int { return a.Mark.Version.Compare(b.Mark.Version) })
	oldest, newest, want := running[0], running[len(running)-1], pool.KubernetesVersion

	refuse := func(message, setting string, version spec.Version) {
		remedy := fmt.Sprintf("set %s to %s, with an image that has that version", setting, version)
		if in.Scope.Repair {
			remedy = finishUpgrade
		}
		problems.Add(versionField(in.Cluster, pool), fmt.Sprintf("%s would be rebuilt with %s, %s", name, want, message), remedy)
	}
	switch {
	case pool.IsControlPlane() && want.Compare(newest.Mark.Version) != 0, newest.Mark.Version.Minor > want.Minor+spec.MaxSkew:
		refuse(fmt.Sprintf("and %s runs %s", newest.Name, newest.Mark.Version), "it", newest.Mark.Version)
	case pool.IsControlPlane():
		return append(in.checkIssuers(), in.checkRepairedEtcd(name, running)...)
	// A control plane that is rebuilt has the newest version, so only those that stay can be too old.
	case want.Minor > oldest.Mark.Version.Minor:
		refuse("which is newer than the API server on "+oldest.Name.String(), "the kubernetesVersion of "+pool.Field, oldest.Mark.Version)
	}
	return problems
}

// lastBlock is the control plane's block as the last plan left it. If the state is lost or stale, the newest mark knows better,
// and above all a balancer's, which any other block would replace.
func (in Input) lastBlock() []netip.Addr {
	var newest machine.VM
	for _, vm := range in.VMs {
		knows := len(vm.Mark.Backends)+len(vm.Mark.Block) > 0
		later := cmp.Or(compareBool(len(vm.Mark.Backends) > 0, len(newest.Mark.Backends) > 0), vm.Name.Generation-newest.Name.Generation) > 0
		if knows && later {
			newest = vm
		}
	}
	switch {
	case !in.KeepHealthy || newest.Name.Generation <= in.Last.Generation:
		return in.Last.ControlPlaneBlock
	case len(newest.Mark.Backends) > 0:
		return newest.Mark.Backends
	}
	return newest.Mark.Block
}
