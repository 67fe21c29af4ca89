package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// The callers of everything here but turnToLeave and dismissSilent hold the control plane's turn.

// members sorts the newest machines last, where an heir is looked for.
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

// expel takes one step towards a member's removal. It always fails, so that its caller looks at the
// membership afresh: an answer can be lost after the change was made.
func (o *Operator) expel(ctx context.Context, members quorum.Members, member quorum.Member) error {
	if err := members.CheckRemoval(member); err != nil {
		return err
	}
	heir, _ := members.Heir(member)
	if member.Leader {
		o.Progress(ctx, "handing etcd's leadership to "+heir.Name)
		return cmp.Or(o.Etcd.MoveLeader(ctx, member, heir), fmt.Errorf("%s still leads etcd", member))
	}
	o.Progress(ctx, "removing "+member.String()+" from etcd")
	return cmp.Or(o.Etcd.Remove(ctx, member, heir), fmt.Errorf("%s is still in etcd", member))
}

// removeMember succeeds when the machine has no member.
func (o *Operator) removeMember(ctx context.Context, name machine.Name, address netip.Addr) error {
	err := wait.For(ctx, settleTimeout, func(ctx context.Context) error {
		members, err := o.members(ctx)
		if err != nil {
			return err
		}
		if member, found := members.Find(name.String(), address); found {
			return o.expel(ctx, members, member)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("removing %s from etcd: %w", name, err)
	}
	return nil
}

// lost finds a member that does not answer and whose VM is gone.
func (o *Operator) lost(ctx context.Context, members quorum.Members) (quorum.Member, bool, error) {
	for _, member := range members {
		if name, ours := machine.ParseName(o.Cluster.Name, member.Name); ours && member.Problem != "" {
			if _, exists, err := o.Fleet.Get(ctx, name); err != nil || !exists {
				return member, err == nil, err
			}
		}
	}
	return quorum.Member{}, false, nil
}

// turnToLeave returns the control plane's turn once etcd can do without a machine, and who stays. It gives
// the turn up between looks, because a dead member may be waiting to be removed first.
func (o *Operator) turnToLeave(ctx context.Context, name machine.Name, address netip.Addr) (release func(), heir quorum.Member, err error) {
	const looks = 24
	for look := range looks {
		if release, err = o.turn(ctx, name.Pool); err != nil {
			return nil, heir, err
		}
		if heir, err = o.checkLeaving(ctx, name, address); err == nil {
			return release, heir, nil
		}
		release()
		// The first pause has let any deletion of its own go first.
		if look == 1 {
			if err := o.dismissSilent(ctx, name); err != nil {
				return nil, heir, err
			}
		}
		if errors.Is(err, quorum.ErrLastMember) || wait.Pause(ctx, settleTimeout/looks) != nil {
			break
		}
	}
	return nil, heir, fmt.Errorf("%s stays: %w", name, err)
}

// dismissSilent takes out, ahead of a healthy machine, those that have no slot and do not answer. One whose
// join never ended has no Node resource, so the engine would get to it only after the others.
func (o *Operator) dismissSilent(ctx context.Context, healthy machine.Name) error {
	members, err := o.members(ctx)
	if err != nil || !slices.ContainsFunc(members, func(m quorum.Member) bool { return m.Name == healthy.String() && m.Serves() }) {
		return err
	}
	for _, member := range members {
		if name, ours := machine.ParseName(o.Cluster.Name, member.Name); ours && !member.Serves() && !name.WantedBy(o.Cluster) {
			if err := o.Leave(ctx, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkLeaving also starts removing a lost member that stands in the way.
func (o *Operator) checkLeaving(ctx context.Context, name machine.Name, address netip.Addr) (heir quorum.Member, err error) {
	members, err := o.members(ctx)
	if err != nil {
		return heir, err
	}
	member, found := members.Find(name.String(), address)
	if heir, _ = members.Heir(member); !found {
		return heir, nil
	}
	refusal := members.CheckRemoval(member)
	if refusal == nil {
		return heir, nil
	}
	ghost, found, err := o.lost(ctx, members)
	if found {
		err = o.expel(ctx, members, ghost)
	}
	return heir, errors.Join(refusal, err)
}
