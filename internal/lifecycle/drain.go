package lifecycle

import (
	"context"
	"errors"

	"github.com/slipway/slipway/internal/lifecycle/gates"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// evacuate marks a machine as leaving, and moves its pods and the endpoint away. If that fails, the node goes back into service.
func (o *Operator) evacuate(ctx context.Context, vm machine.VM, passage *gates.Passage, leaderCandidate quorum.Member) error {
	taken, err := o.nameIsTaken(ctx, vm)
	if err != nil {
		return err
	}
	if err := o.ClusterVMs.Save(ctx, markedForRemoval(vm), nil); err != nil {
		return err
	}
	if taken {
		// The Node by this name is somebody else's, and must not be drained.
		return o.removeFromLoadBalancer(ctx, vm)
	}
	if err := o.cordonAndDrain(ctx, vm, passage, leaderCandidate); err != nil {
		return errors.Join(err, o.returnToService(ctx, vm))
	}
	return nil
}

func (o *Operator) cordonAndDrain(ctx context.Context, vm machine.VM, passage *gates.Passage, leaderCandidate quorum.Member) error {
	name := vm.Name.String()
	if err := o.addCandidateToLoadBalancer(ctx, leaderCandidate); err != nil {
		return err
	}
	if err := o.API.Cordon(ctx, name); err != nil {
		return err
	}
	// This follows the cordon, which keeps pods with new volume claims away.
	if err := o.checkVolumesAtDrain(ctx, beforeEviction, vm); err != nil {
		return err
	}
	// This node is cordoned, so one other that can run CoreDNS is enough.
	if err := o.ensureDNSBudget(ctx, 1); err != nil {
		return err
	}
	// This precedes the drain, which stops the pods that the load balancer forwards to.
	if err := o.removeFromLoadBalancer(ctx, vm); err != nil {
		return err
	}
	o.Progress(ctx, "draining "+name)
	if err := passage.MoveReplicas(ctx); err != nil {
		return err
	}
	if err := o.drain(ctx, vm); err != nil {
		return err
	}
	// A volume may have been still provisioning at the time of the cordon.
	if err := o.checkVolumesAtDrain(ctx, afterEviction, vm); err != nil {
		return err
	}
	if vm.Name.IsControlPlane() {
		return o.API.Withdraw(ctx, name, leaderCandidate.Name)
	}
	return nil
}

func (o *Operator) drain(ctx context.Context, vm machine.VM) error {
	name := vm.Name.String()
	return o.API.Drain(ctx, name, o.Cluster.Drain, func(blocker string) { o.Progress(ctx, "draining "+name+": "+blocker) })
}

// returnToService undoes a drain, even one that a killed update began, unless that update had already removed the etcd
// member or powered the VM off.
func (o *Operator) returnToService(ctx context.Context, vm machine.VM) error {
	resumed := vm.Status.Phase == machine.Leaving
	if !vm.HasJoined() || resumed && !vm.PoweredOn {
		return nil
	}
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	name := vm.Name.String()
	if resumed && vm.Name.IsControlPlane() {
		members, err := o.Etcd.Members(ctx)
		if err != nil {
			return err
		}
		if _, found := members.Find(name, vm.Status.Address); !found {
			return nil
		}
	}
	if err := errors.Join(o.API.Readmit(ctx, name), o.addToLoadBalancer(ctx, vm)); err != nil {
		return err
	}
	vm.Status.Phase = machine.Joined
	return o.ClusterVMs.Save(ctx, vm, nil)
}
