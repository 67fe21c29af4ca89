package lifecycle

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/lifecycle/gates"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/plan/quorum"
)

func (o *Operator) gates() *gates.Keeper {
	o.keeperOnce.Do(func() {
		o.keeper = &gates.Keeper{
			Cluster: o.API, Settings: o.Cluster.Gates, ClusterID: o.Identity.ID, Shapes: o.shapesDigest(),
			Restoring: o.Cluster.Restore != nil, Unwanted: o.isUnwanted, Progress: o.Progress,
		}
	})
	return o.keeper
}

func (o *Operator) shapesDigest() string {
	digest := hmac.New(sha256.New, o.Identity.DigestKey())
	for _, pool := range o.Cluster.ZonePools() {
		// fmt sorts a map's keys, and a hash takes every write.
		_, _ = fmt.Fprintf(digest, "%q %q\n", pool.Key(), machine.ShapeOf(o.Cluster, pool, o.Identity.DigestKey()))
	}
	return fmt.Sprintf("%.8x", digest.Sum(nil))
}

func (o *Operator) isUnwanted(node string) bool {
	name, ours := machine.ParseName(o.Cluster.Name, node)
	return ours && (!name.WantedBy(o.Cluster) || slices.Contains(o.Cluster.Replace, node))
}

// passGates returns once a node may be drained, with its pool's lock taken. For a control plane it also returns a healthy
// member that stays. If the VM is gone, only vm.Name need be set.
func (o *Operator) passGates(ctx context.Context, vm machine.VM, exists bool) (*gates.Passage, quorum.Member, error) {
	var leaderCandidate quorum.Member
	departure, err := o.departureOf(ctx, vm, exists)
	if err != nil {
		return nil, leaderCandidate, err
	}
	passage, err := o.gates().Pass(ctx, departure, func(ctx context.Context) (release func(), err error) {
		if !vm.Name.IsControlPlane() {
			return o.lockPool(ctx, vm.Name.Pool)
		}
		release, leaderCandidate, err = o.lockForRemoval(ctx, vm.Name, vm.Status.Address)
		return release, err
	})
	if errors.Is(err, gates.ErrClosed) && vm.Status.Phase == machine.Leaving {
		err = errors.Join(err, o.returnToService(ctx, vm))
	}
	return passage, leaderCandidate, err
}

func (o *Operator) departureOf(ctx context.Context, vm machine.VM, exists bool) (gates.Departure, error) {
	departure := gates.Departure{VM: vm, Exists: exists, Successor: gates.NoSuccessor}
	if vm.Name.IsControlPlane() && vm.HasJoined() && vm.PoweredOn {
		// If etcd cannot be asked, lockForRemoval says so.
		members, err := o.Etcd.Members(ctx)
		member, found := members.Find(vm.Name.String(), vm.Status.Address)
		departure.Broken = err == nil && (!found || !member.Serves())
	}
	if !vm.Name.WantedBy(o.Cluster) {
		return departure, nil
	}
	vms, err := o.listSlot(ctx, vm.Name.Slot)
	departure.Successor = gates.SuccessorToCome
	if slices.ContainsFunc(vms, func(other machine.VM) bool { return other.Name != vm.Name && other.Status.Phase == machine.Joined }) {
		departure.Successor = gates.SuccessorServes
	}
	return departure, err
}

// heldNodes describes the held nodes that a plan would remove.
func heldNodes(in planner.Input, plan planner.Plan) (held []string) {
	if in.Health == nil {
		return nil
	}
	for _, name := range in.Departing(plan) {
		if node := in.Health.Nodes[name.String()]; node.Held {
			held = append(held, fmt.Sprintf("%s (%s=%.200q)", name, machine.HoldAnnotation, node.HoldReason))
		}
	}
	return held
}
