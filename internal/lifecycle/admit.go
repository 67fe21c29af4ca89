package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// admit readies the cluster for one more node, and returns that node's token. It is minted only now, so it
// cannot expire in a queue.
func (b *boot) admit(ctx context.Context) (string, error) {
	// A control plane that did not answer the plan could not say so then.
	if taken, err := b.nameIsTaken(ctx, b.vm); err != nil {
		return "", err
	} else if taken {
		return "", errors.New("somebody else's node has its name; run `pulumi up` again, which chooses another")
	}
	prepare := b.checkSkew
	if b.name.IsControlPlane() {
		prepare = b.prepareControlPlane
	}
	if err := prepare(ctx); err != nil {
		return "", err
	}
	return b.API.MintToken(ctx, b.name.String(), b.Cluster.Bootstrap.Timeout.Std())
}

// learnerGrace is how long another machine's learner gets to become a member.
const learnerGrace = time.Minute

// makeRoom clears the learners of failed joins and the members of lost VMs, until etcd can take a new one.
func (b *boot) makeRoom(ctx context.Context) error {
	graceEnds := time.Now().Add(learnerGrace)
	return wait.For(ctx, settleTimeout, func(ctx context.Context) error {
		members, err := b.members(ctx)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(members, func(m quorum.Member) bool { return m.Learner }); i >= 0 {
			if time.Now().Before(graceEnds) {
				if err := b.checkAbandoned(ctx, members[i]); err != nil {
					return err
				}
			}
			return b.expel(ctx, members, members[i])
		}
		ghost, found, err := b.lost(ctx, members)
		if found {
			return b.expel(ctx, members, ghost)
		}
		return cmp.Or(wait.Final(err), members.CheckAddition())
	})
}

// checkAbandoned fails for the learner of a guest that has gone on since its update was killed, and whose Node comes
// later in this one. Without its learner, that guest's kubeadm would wait for ever.
func (b *boot) checkAbandoned(ctx context.Context, learner quorum.Member) error {
	vms, err := b.Fleet.List(ctx, machine.Name.IsControlPlane)
	for _, vm := range vms {
		if vm.Name != b.name && vm.Status.Address == learner.Address && vm.PoweredOn &&
			vm.Status.Phase == machine.Joining && guest.Read(vm.Guestinfo).State != guest.Failed {
			return b.pending(ctx, "waiting for "+vm.Name.String()+" to join etcd")
		}
	}
	return err
}

func (b *boot) prepareControlPlane(ctx context.Context) error {
	if err := b.makeRoom(ctx); err != nil {
		return err
	}
	if err := b.forgetLost(ctx, machine.Name.IsControlPlane); err != nil {
		return err
	}
	configuration, err := kubeadm.ClusterConfiguration(b.forNodes())
	if err != nil {
		return err
	}
	return b.API.Configure(ctx, configuration)
}

// checkSkew backs the plan's order up, for an update that was aimed at a worker alone.
func (b *boot) checkSkew(ctx context.Context) error {
	if b.Cluster.IsHosted() {
		return wait.For(ctx, settleTimeout, b.checkExternal)
	}
	nodes, err := b.API.ControlPlanes(ctx)
	for _, node := range nodes {
		if node.Ready && !node.Version.IsZero() && node.Version.Minor < b.pool.KubernetesVersion.Minor {
			return fmt.Errorf("its kubelet would be newer than the API server on %s (%s); upgrade the whole control plane first", node.Name, node.Version)
		}
	}
	return err
}

// revokeToken leaves the cluster alone for a balancer, which has no token and may come before the cluster.
func (b *boot) revokeToken(ctx context.Context) error {
	if b.pool.Balancer {
		return nil
	}
	return b.API.RevokeToken(ctx, b.name.String())
}

// undo takes back what a failed join did to the cluster.
func (b *boot) undo(ctx context.Context) error {
	if b.pool.Balancer {
		return nil
	}
	if b.name.IsControlPlane() {
		if err := b.removeMember(ctx, b.name, b.vm.Status.Address); err != nil {
			return err
		}
	}
	return b.deleteNode(ctx, b.vm)
}

// forgetLost deletes the Nodes whose VMs are gone.
func (o *Operator) forgetLost(ctx context.Context, want func(machine.Name) bool) error {
	// Nodes first: one that registers between the two lists already has its VM.
	nodes, err := o.API.Nodes(ctx)
	if err != nil {
		return err
	}
	vms, err := o.Fleet.List(ctx, want)
	if err != nil {
		return err
	}
	for _, node := range nodes {
		name, ours := node.Machine(o.Cluster.Name)
		if ours && want(name) && !slices.ContainsFunc(vms, func(vm machine.VM) bool { return vm.Name == name }) {
			if err := o.API.DeleteNode(ctx, node.Name); err != nil {
				return err
			}
		}
	}
	return nil
}
