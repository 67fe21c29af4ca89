package planner

import (
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle/diagnosis"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// established lists etcd's members without those that only look unhealthy in passing: the running machines whose join is
// under way or is to be undone, or whose slot is gone. These may vote although they cannot be reached.
func (in Input) established(slots []*slot) quorum.Members {
	var transient []machine.VM
	for _, s := range slots {
		transient = append(transient, s.retiredFirst...)
		if s.kept != nil && !s.settled() {
			transient = append(transient, *s.kept)
		}
	}
	for _, vm := range in.VMs {
		if vm.Name.IsControlPlane() && !vm.Name.WantedBy(in.Cluster) {
			transient = append(transient, vm)
		}
	}
	members := in.Health.Members
	for _, vm := range transient {
		if member, found := members.Find(vm.Name.String(), vm.Status.Address); found && vm.PoweredOn && !member.Serves() {
			members = members.Without(member)
		}
	}
	return members
}

// checkEtcd refuses a change to the control plane that an unhealthy member would stop half way.
func (in Input) checkEtcd(slots []*slot) spec.Problems {
	if in.Health == nil {
		return nil
	}
	var problems spec.Problems
	if err := in.established(slots).CheckQuorum(); err != nil {
		var lackingChannel []string
		for _, vm := range in.VMs {
			if vm.Name.IsControlPlane() && vm.HasJoined() && !vm.HasChannel() {
				lackingChannel = append(lackingChannel, vm.Name.String())
			}
		}
		return spec.Problems{diagnosis.OfMembers(in.Health.Members, err, lackingChannel...)}
	}
	joins := slices.ContainsFunc(slots, (*slot).needsVM)
	staying := slices.DeleteFunc(slices.Clone(in.Health.Members), func(m quorum.Member) bool {
		return !in.KeepHealthy && !slices.ContainsFunc(slots, func(s *slot) bool { return s.kept != nil && s.kept.Name.String() == m.Name })
	})
	if err := staying.CheckQuorum(); err != nil && !slices.ContainsFunc(slots, func(s *slot) bool { return !s.settled() }) {
		problems.Add("controlPlane", "the members that would stay have no quorum: "+err.Error(),
			"bring them back, or add their names to replace")
	}
	for _, s := range slots {
		if joins && s.kept != nil && s.kept.Status.Phase == machine.Joined && !in.healthy(*s.kept) {
			problems.Add("controlPlane", fmt.Sprintf("the etcd member on %s is not healthy, so no other can join", s.kept.Name),
				"bring it back, or add its name to replace")
		}
	}
	return problems
}
