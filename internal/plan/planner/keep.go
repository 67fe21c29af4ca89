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

// reasonToReplace is replacementReason, except that with KeepHealthy a machine that has served goes only if it is broken or named.
func (in Input) reasonToReplace(pool spec.Pool) func(machine.VM) string {
	ordinary := in.replacementReason(pool)
	if !in.KeepHealthy {
		return ordinary
	}
	return func(vm machine.VM) string {
		unreached := func(address netip.Addr) bool { return !slices.Contains(vm.Mark.Backends, address) }
		switch {
		case vm.Status.Phase != machine.Joined || !vm.HasServed():
			return ordinary(vm)
		case slices.Contains(in.Cluster.Replace, vm.Name.String()):
			return "replace names it"
		case in.hasLeftEtcd(vm):
			return "it is no longer a member of etcd"
		case in.dueForRemediation(vm):
			return "it has been NotReady for longer than remediation.notReadyFor"
		case pool.Balancer && slices.ContainsFunc(in.controlPlanes, unreached):
			return "a control plane has an address that it does not forward to"
		}
		return ""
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
		return slices.Concat(in.checkVersions(), in.checkPoolVersions(), in.checkIssuers(), in.checkProtectedPools(), in.checkNewerThanState())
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
		i := slices.IndexFunc(w.slots, func(s *slot) bool { return s.kept == nil || !s.kept.HasJoined() })
		switch {
		case i < 0 || w.pool.Balancer:
		case in.Cluster.IsHosted():
			return in.checkVersions()
		default:
			problems = append(problems, in.checkRebuild(plan, w.pool, w.slots[i].entry.Name)...)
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

	field := "kubernetesVersion"
	if want != in.Cluster.KubernetesVersion {
		field = pool.Field + "." + field
	}
	refuse := func(beside machine.VM) {
		problems.Add(field, fmt.Sprintf("%s would be rebuilt with %s, and %s runs %s", name, want, beside.Name, beside.Mark.Version),
			fmt.Sprintf("set it to %s, with an image that has that version", beside.Mark.Version))
	}
	switch {
	case pool.IsControlPlane() && want.Compare(newest.Mark.Version) != 0, newest.Mark.Version.Minor > want.Minor+spec.MaxSkew:
		refuse(newest)
	case pool.IsControlPlane():
		return in.checkIssuers()
	// A control plane that is rebuilt has the newest version, so only those that stay can be too old.
	case want.Minor > oldest.Mark.Version.Minor:
		problems.Add(field, fmt.Sprintf("%s would be rebuilt with %s, which is newer than the API server on %s", name, want, oldest.Name),
			fmt.Sprintf("set the kubernetesVersion of %s to %s, with an image that has that version", pool.Field, oldest.Mark.Version))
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
