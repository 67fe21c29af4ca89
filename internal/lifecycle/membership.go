package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// This file makes every change to etcd's membership. Callers hold the control plane's lock (see lockPool),
// except that lockForRemoval takes it itself, and removeUnhealthySurplus is called without it.

// members lists etcd's members with the newest machines last, where quorum looks first for a leader candidate.
func (o *Operator) members(ctx context.Context) (quorum.Members, error) {
	members, err := o.Etcd.Members(ctx)
	generation := func(m quorum.Member) int {
		if name, ours := machine.ParseName(o.Cluster.Name, m.Name); ours && name.WantedBy(o.Cluster) {
			return name.Generation
		}
		return 0
	}
	slices.SortStableFunc(members, func(a, b quorum.Member) int { return cmp.Compare(generation(a), generation(b)) })
	return members, err
}

// removeMember returns once the machine has no etcd member.
func (o *Operator) removeMember(ctx context.Context, name machine.Name, address netip.Addr) error {
	err := wait.For(ctx, settleTimeout, func(ctx context.Context) error {
		members, err := o.members(ctx)
		if err != nil {
			return err
		}
		member, found := members.Find(name.String(), address)
		if !found {
			return nil
		}
		if err := o.advanceRemoval(ctx, members, member); err != nil {
			return err
		}
		return removalPending(member)
	})
	if err != nil {
		return fmt.Errorf("removing %s from etcd: %w", name, err)
	}
	return nil
}

// advanceRemoval takes one step towards removing a member, if quorum survives that: it moves the leadership off a leader,
// and removes any other member. Whatever it returns, the caller must read the membership again, since a response can be
// lost after the change was made.
func (o *Operator) advanceRemoval(ctx context.Context, members quorum.Members, member quorum.Member) error {
	if err := members.CheckRemoval(member); err != nil {
		return err
	}
	// CheckRemoval has shown that a healthy member stays.
	leaderCandidate, _ := members.LeaderCandidate(member)
	if member.Leader {
		o.Progress(ctx, "handing etcd's leadership to "+leaderCandidate.Name)
		return o.Etcd.MoveLeader(ctx, member, leaderCandidate)
	}
	o.Progress(ctx, "removing "+member.String()+" from etcd")
	return o.Etcd.Remove(ctx, member, leaderCandidate)
}

// removalPending is what a wait reports if it times out before a member is seen to be gone.
func removalPending(member quorum.Member) error {
	if member.Leader {
		return fmt.Errorf("%s still leads etcd", member)
	}
	return fmt.Errorf("%s is still in etcd", member)
}

// findOrphanedMember finds an unhealthy member whose VM is gone.
func (o *Operator) findOrphanedMember(ctx context.Context, members quorum.Members) (orphan quorum.Member, found bool, err error) {
	for _, member := range members {
		name, ours := machine.ParseName(o.Cluster.Name, member.Name)
		if !ours || member.Problem == "" {
			continue
		}
		_, exists, err := o.ClusterVMs.Get(ctx, name)
		if err != nil {
			return quorum.Member{}, false, err
		}
		if !exists {
			return member, true, nil
		}
	}
	return quorum.Member{}, false, nil
}

// lockForRemoval takes the control plane's lock once etcd can do without a machine, and returns a healthy member that stays.
// It releases the lock between attempts, because the removal of a dead member may be waiting for it.
func (o *Operator) lockForRemoval(
	ctx context.Context, name machine.Name, address netip.Addr,
) (release func(), leaderCandidate quorum.Member, err error) {
	const attempts = 24
	for attempt := range attempts {
		release, err = o.lockPool(ctx, name.Pool)
		if err != nil {
			return nil, leaderCandidate, err
		}
		leaderCandidate, err = o.checkRemovable(ctx, name, address)
		if err == nil {
			return release, leaderCandidate, nil
		}
		release()
		// By the second attempt, a dead member that the engine is deleting has had its chance at the lock.
		if attempt == 1 {
			if err := o.removeUnhealthySurplus(ctx, name); err != nil {
				return nil, leaderCandidate, err
			}
		}
		if errors.Is(err, quorum.ErrLastMember) {
			break
		}
		if err := wait.Pause(ctx, settleTimeout/attempts); err != nil {
			break
		}
	}
	return nil, leaderCandidate, fmt.Errorf("%s stays: %w", name, err)
}

// removeUnhealthySurplus removes the unhealthy members whose slots are gone, so that a healthy one can leave after them. A machine
// whose join never finished has no Node resource, so the engine would delete it only after the healthy one.
func (o *Operator) removeUnhealthySurplus(ctx context.Context, leaving machine.Name) error {
	members, err := o.members(ctx)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(members, func(m quorum.Member) bool { return m.Name == leaving.String() && m.Serves() }) {
		return nil
	}
	for _, member := range members {
		name, ours := machine.ParseName(o.Cluster.Name, member.Name)
		if ours && !member.Serves() && !name.WantedBy(o.Cluster) {
			if err := o.Leave(ctx, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkRemovable fails if etcd would lose its quorum without a machine. It then also starts to remove a member whose VM is
// gone, so that a later attempt may pass.
func (o *Operator) checkRemovable(ctx context.Context, name machine.Name, address netip.Addr) (leaderCandidate quorum.Member, err error) {
	members, err := o.members(ctx)
	if err != nil {
		return leaderCandidate, err
	}
	member, found := members.Find(name.String(), address)
	leaderCandidate, _ = members.LeaderCandidate(member)
	if !found {
		return leaderCandidate, nil
	}
	refusal := members.CheckRemoval(member)
	if refusal == nil {
		return leaderCandidate, nil
	}
	orphan, found, err := o.findOrphanedMember(ctx, members)
	if err != nil || !found {
		return leaderCandidate, errors.Join(refusal, err)
	}
	if err := o.advanceRemoval(ctx, members, orphan); err != nil {
		return leaderCandidate, errors.Join(refusal, err)
	}
	return leaderCandidate, errors.Join(refusal, removalPending(orphan))
}

// learnerGrace is how long another machine's learner gets to become a member.
const learnerGrace = time.Minute

// awaitRoomInEtcd waits until etcd can take a new member. Meanwhile it removes the learners of failed joins, and the members
// whose VMs are gone.
func (b *boot) awaitRoomInEtcd(ctx context.Context) error {
	graceEnds := time.Now().Add(learnerGrace)
	return wait.For(ctx, settleTimeout, func(ctx context.Context) error {
		members, err := b.members(ctx)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(members, func(m quorum.Member) bool { return m.Learner }); i >= 0 {
			learner := members[i]
			if time.Now().Before(graceEnds) {
				if err := b.checkLearnerAbandoned(ctx, learner); err != nil {
					return err
				}
			}
			if err := b.advanceRemoval(ctx, members, learner); err != nil {
				return err
			}
			return removalPending(learner)
		}
		orphan, found, err := b.findOrphanedMember(ctx, members)
		if err != nil {
			return wait.Final(err)
		}
		if !found {
			return members.CheckAddition()
		}
		if err := b.advanceRemoval(ctx, members, orphan); err != nil {
			return err
		}
		return removalPending(orphan)
	})
}

// checkLearnerAbandoned fails while a learner's machine is still joining, as it may be after an update was killed. If
// its learner were removed, that machine's kubeadm would wait for ever.
func (b *boot) checkLearnerAbandoned(ctx context.Context, learner quorum.Member) error {
	vms, err := b.ClusterVMs.List(ctx, machine.Name.IsControlPlane)
	for _, vm := range vms {
		if vm.Name != b.name && vm.Status.Address == learner.Address && vm.PoweredOn &&
			vm.Status.Phase == machine.Joining && guest.Read(vm.Guestinfo).State != guest.Failed {
			return b.notYet(ctx, "waiting for "+vm.Name.String()+" to join etcd")
		}
	}
	return err
}
