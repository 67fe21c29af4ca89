package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// A node can be Ready and still not work. These checks run after kubeadm has succeeded, and before the predecessor is retired.

// verify returns once the node has been seen to work. An error that shows it to be broken is a wait.Fault.
func (b *boot) verify(ctx context.Context, deadline time.Time) error {
	if b.name.IsControlPlane() {
		if err := b.await(ctx, deadline, b.checkControlPlane); err != nil {
			return err
		}
	}
	var ready bool
	err := b.await(ctx, deadline, func(ctx context.Context) (err error) {
		ready, err = b.checkReady(ctx)
		return err
	})
	if err != nil {
		return err
	}
	if ready && !b.Cluster.Bootstrap.SkipNetworkCheck {
		b.Progress(ctx, "trying its pod network")
		if err := b.API.VerifyPodNetwork(ctx, b.name.String(), time.Until(deadline)); err != nil {
			return fmt.Errorf("its pod network does not work: %w", err)
		}
	}
	if !b.name.IsControlPlane() {
		return nil
	}
	if err := b.await(ctx, deadline, func(ctx context.Context) error { return b.API.CheckSystemPods(ctx, b.name.String()) }); err != nil {
		return err
	}
	return b.verifyControllers(ctx)
}

// await repeats a check until the deadline, but gives up earlier if it keeps finding faults.
func (b *boot) await(ctx context.Context, deadline time.Time, check func(context.Context) error) error {
	return wait.WithBackoff(ctx, time.Until(deadline), wait.FailFast(settleTimeout, check))
}

// checkReady fails until the node is Ready, or is not expected to be.
func (b *boot) checkReady(ctx context.Context) (ready bool, err error) {
	node, _, err := b.API.Node(ctx, b.name.String())
	if err != nil {
		return false, err
	}
	// Such a node can be Ready, but takes none of the pods that its predecessor would lose.
	if node.Uninitialized {
		return false, fmt.Errorf("%w; look at its pod's log, and check cloudProvider.user and cloudProvider.password",
			b.notYet(ctx, "waiting for the cloud controller to initialise the node"))
	}
	if err := b.checkCertificate(ctx); err != nil {
		return false, err
	}
	if node.Ready && !node.NotReadyTaint {
		return true, nil
	}
	// With no pod network of ours, nodes are not Ready until the user has brought one.
	if b.Cluster.CNI.Type == spec.CNINone {
		nodes, err := b.API.Nodes(ctx)
		if err != nil || !slices.ContainsFunc(slices.Collect(maps.Values(nodes)), func(n machine.Node) bool { return n.Ready }) {
			return false, err
		}
	}
	waiting := fmt.Errorf("%w: %s", b.notYet(ctx, "waiting for the node to be Ready"), node.Reason)
	return false, errors.Join(waiting, b.API.CheckSystemPods(ctx, b.name.String()))
}

// checkCertificate fails until a kubelet that asks for its serving certificate has been given one.
func (b *boot) checkCertificate(ctx context.Context) error {
	if !kubeadm.RequestsCertificate(b.pool) {
		return nil
	}
	if err := b.ApproveKubeletCSRs(ctx); err != nil {
		return err
	}
	if err := b.API.CheckKubelet(ctx, b.name.String()); err != nil {
		return wait.Fault(fmt.Errorf("%w: %w", b.notYet(ctx, "waiting for its kubelet's certificate"), err))
	}
	return nil
}

// checkMember fails until the machine's etcd member is healthy. etcd is reached through the kubelet, so that
// needs its certificate first.
func (b *boot) checkMember(ctx context.Context) error {
	if err := b.ApproveKubeletCSRs(ctx); err != nil {
		return err
	}
	members, err := b.Etcd.Members(ctx)
	member, found := members.Find(b.name.String(), b.vm.Status.Address)
	if found && member.Serves() {
		return nil
	}
	if member.Problem != "" {
		err = errors.New(member.Problem)
	}
	waiting := errors.Join(b.notYet(ctx, "waiting for its etcd member"), err)
	// An API that does not answer says nothing of this node.
	if errors.Is(err, wait.ErrTimeout) {
		return waiting
	}
	return wait.Fault(waiting)
}

func (b *boot) checkControlPlane(ctx context.Context) error {
	if err := b.checkMember(ctx); err != nil {
		return err
	}
	if err := b.API.CheckAPIServer(ctx, b.name.String()); err != nil {
		return fmt.Errorf("%w: %w", b.notYet(ctx, "trying its API server"), err)
	}
	if err := b.API.CheckEndpoint(ctx, b.name.String()); err != nil {
		return fmt.Errorf("%w: %w", b.notYet(ctx, "waiting until it can hold the endpoint"), err)
	}
	return nil
}

// removeBrokenNode removes a new node that has proved broken from a cluster that worked without it. Otherwise a worker would be given
// pods, and a control plane the endpoint or the leadership. Its VM stays, powered off, until the next update.
func (o *Operator) removeBrokenNode(ctx context.Context, vm machine.VM) error {
	name := vm.Name
	vms, err := o.ClusterVMs.List(ctx, func(other machine.Name) bool {
		return other.Generation < name.Generation && (other.IsControlPlane() || !name.IsControlPlane())
	})
	if err != nil || !slices.ContainsFunc(vms, machine.VM.HasJoined) {
		return err
	}
	// Marked as failed, it is not put back into service if its drain is blocked.
	vm.Status.Phase = machine.Failed
	err = o.ClusterVMs.Save(ctx, vm, nil)
	if err == nil {
		err = o.Leave(ctx, name)
	}
	if err != nil {
		return fmt.Errorf("it could not be taken out of the cluster again: %w", err)
	}
	return fmt.Errorf("%s was taken out of the cluster again, and powered off; the next update replaces it", name)
}
