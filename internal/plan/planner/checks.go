package planner

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle/diagnosis"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// LostControlPlane is the answer to a cluster that once ran and has no control plane VM left.
var LostControlPlane = spec.Problem{
	Field:   "controlPlane",
	Message: "every control plane VM is gone, and Slipway does not start an empty cluster in this one's place",
	Remedy: "if they are only out of the inventory or hidden from this account, bring them back; otherwise set restore.snapshot to a file " +
		"from `slipway backup`. Starting over with `pulumi destroy` deletes the cluster's keys, and so voids every backup",
}

func (in Input) checkLife() spec.Problems {
	ran := in.HasNodes() || in.Last.Generation > 0 && !in.Last.Initializing
	if !in.Live() && in.Cluster.Restore == nil && ran {
		return spec.Problems{LostControlPlane}
	}
	return nil
}

func (in Input) checkRemediation() spec.Problems {
	var unhealthy []string
	due := false
	for _, vm := range in.VMs {
		if name := vm.Name.String(); in.notReady(vm) && vm.Name.WantedBy(in.Cluster) && !slices.Contains(in.Cluster.Replace, name) {
			unhealthy, due = append(unhealthy, name), due || in.dueForRemediation(vm)
		}
	}
	if !due || len(unhealthy) <= in.Cluster.Remediation.MaxUnhealthy {
		return nil
	}
	slices.Sort(unhealthy)
	return spec.Problems{{
		Field:   "remediation.maxUnhealthy",
		Message: fmt.Sprintf("%d nodes are NotReady at once (%s), so the cause may lie outside them", len(unhealthy), strings.Join(unhealthy, ", ")),
		Remedy:  "look at the network and the hosts first; to apply a cure, unset remediation; to replace them all, raise the limit or name them in replace",
	}}
}

// Unseen lists the nodes that are alive although vCenter shows no VM for them.
func (in Input) Unseen() []string {
	if in.Health == nil {
		return nil
	}
	seen := map[string]bool{}
	for _, vm := range in.VMs {
		seen[vm.Name.String()] = true
	}
	var unseen []string
	for text, node := range in.Health.Nodes {
		name, ours := node.Machine(in.Cluster.Name)
		alive := node.Ready
		if name.IsControlPlane() {
			member, found := in.Health.Members.Find(text, netip.Addr{})
			alive = found && member.Serves()
		}
		if ours && alive && !seen[text] {
			unseen = append(unseen, text)
		}
	}
	slices.Sort(unseen)
	return unseen
}

// checkSight refuses to work on what vCenter cannot see or cannot reach. A VM that is merely hidden still has
// its address and its pods.
func (in Input) checkSight(plan Plan) spec.Problems {
	var problems spec.Problems
	for _, name := range in.Unseen() {
		problems.Add(spec.ServerField, name+" is running, yet vCenter shows no such VM",
			"put its host back in the inventory, or give this account the right to see it")
	}
	for _, vm := range in.VMs {
		entries := plan.Pools[vm.Name.Pool]
		if stays := vm.Name.Index < len(entries) && entries[vm.Name.Index].Name == vm.Name.String(); vm.Disconnected && !stays {
			problems.Add(spec.ServerField, "vCenter has lost touch with "+vm.Name.String()+", so it cannot be powered off",
				"reconnect its host; if that is dead for good, remove the host or the VM from the inventory")
		}
	}
	return problems
}

// established leaves out the members of joins that are under way or are to be undone, and those with no slot any
// more. They may vote although they cannot be reached yet, or ever.
func (in Input) established(slots []*slot) quorum.Members {
	var passing []machine.VM
	for _, s := range slots {
		if passing = append(passing, s.cleared...); s.kept != nil && !s.settled() {
			passing = append(passing, *s.kept)
		}
	}
	for _, vm := range in.VMs {
		if vm.Name.IsControlPlane() && !vm.Name.WantedBy(in.Cluster) {
			passing = append(passing, vm)
		}
	}
	members := in.Health.Members
	for _, vm := range passing {
		if member, found := members.Find(vm.Name.String(), vm.Status.Address); found && vm.PoweredOn && !member.Serves() {
			members = members.Without(member)
		}
	}
	return members
}

// checkEtcd finds the member that would stop a change to the control plane half way.
func (in Input) checkEtcd(slots []*slot) spec.Problems {
	if in.Health == nil {
		return nil
	}
	var problems spec.Problems
	if err := in.established(slots).CheckQuorum(); err != nil {
		return spec.Problems{diagnosis.OfMembers(in.Health.Members, err)}
	}
	joins := slices.ContainsFunc(slots, func(s *slot) bool { return s.kept == nil })
	staying := slices.DeleteFunc(slices.Clone(in.Health.Members), func(m quorum.Member) bool {
		return !slices.ContainsFunc(slots, func(s *slot) bool { return s.kept != nil && s.kept.Name.String() == m.Name })
	})
	if err := staying.CheckQuorum(); err != nil && !slices.ContainsFunc(slots, func(s *slot) bool { return !s.settled() }) {
		problems.Add("controlPlane", "the members that would stay have no quorum: "+err.Error(), "bring them back, or add their names to replace")
	}
	for _, s := range slots {
		if joins && s.kept != nil && s.kept.Status.Phase == machine.Joined && !in.healthy(*s.kept) {
			problems.Add("controlPlane", fmt.Sprintf("the etcd member on %s is not healthy, so no other can join", s.kept.Name),
				"bring it back, or add its name to replace")
		}
	}
	return problems
}
