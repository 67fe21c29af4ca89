package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/plan/machine"
)

// Prepare runs before a machine's VM is cloned. It retires the machines that must go first, checks that the
// address is free, and marks the slot's earlier machines as superseded.
func (o *Operator) Prepare(ctx context.Context, name machine.Name, address netip.Addr, first []machine.Name) error {
	for _, old := range first {
		if err := o.Retire(ctx, old); err != nil {
			return err
		}
	}
	holders, err := o.ClusterVMs.Holders(ctx, address)
	if err != nil {
		return err
	}
	for _, holder := range holders {
		if holder != name {
			return fmt.Errorf("%s still has the address %s; update the whole stack, with no --target", holder, address)
		}
	}
	earlier, err := o.ClusterVMs.List(ctx, name.Succeeds)
	if err != nil {
		return err
	}
	// This comes last, so that until here a reverted change leaves the old machine untouched.
	for _, vm := range earlier {
		if !vm.Status.Superseded {
			vm.Status.Superseded = true
			if err := o.ClusterVMs.Save(ctx, vm, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// Join makes a machine a serving node and then retires its predecessors. The engine would delete them only
// at the end of the update, by when three etcd members would have become six.
func (o *Operator) Join(ctx context.Context, name machine.Name) (machine.VM, error) {
	if vm, taken, err := o.takeIn(ctx, name); taken || err != nil {
		return vm, err
	}
	vm, err := o.ensureServing(ctx, name)
	if err != nil {
		return vm, err
	}
	if !o.Cluster.IsBalancer(name.Pool) {
		if err := o.gates().Joined(ctx, name); err != nil {
			return vm, err
		}
	}
	predecessors, err := o.predecessors(ctx, name)
	if err != nil {
		return vm, err
	}
	for _, old := range predecessors {
		if err := o.Retire(ctx, old); err != nil {
			return vm, err
		}
	}
	return vm, nil
}

// ensureJoined has a machine run kubeadm unless it has joined, and returns the deadline by which it must serve. Control
// planes join one at a time, and the next may start as soon as this one's etcd member is healthy.
func (o *Operator) ensureJoined(ctx context.Context, name machine.Name) (b *boot, deadline time.Time, err error) {
	if name.IsControlPlane() {
		release, err := o.lockPool(ctx, name.Pool)
		if err != nil {
			return nil, deadline, err
		}
		defer release()
	}
	b, err = o.claim(ctx, name)
	if err != nil {
		return nil, deadline, err
	}
	deadline = time.Now().Add(o.Cluster.Bootstrap.Timeout.Std())
	if b.vm.Status.Phase == machine.Joined {
		return b, deadline, nil
	}
	if err := b.run(ctx, time.Until(deadline)); err != nil || !name.IsControlPlane() {
		return b, deadline, err
	}
	if err := b.await(ctx, deadline, b.checkMember); err != nil {
		return b, deadline, b.notServingError(err)
	}
	return b, deadline, nil
}

// ensureServing joins a machine and verifies it. It removes a broken node only if this run sent its payload, since one
// that has been in the cluster for longer may hold data.
func (o *Operator) ensureServing(ctx context.Context, name machine.Name) (machine.VM, error) {
	b, deadline, err := o.ensureJoined(ctx, name)
	if err == nil {
		err = b.finishJoin(ctx, deadline)
	}
	if wait.IsFault(err) && b.sentPayload != "" && ctx.Err() == nil {
		err = errors.Join(err, o.removeBrokenNode(ctx, b.vm))
	}
	if err != nil {
		return machine.VM{}, err
	}
	return b.vm, nil
}

// finishJoin labels and verifies a machine that has joined, and puts it into service.
func (b *boot) finishJoin(ctx context.Context, deadline time.Time) (err error) {
	if b.pool.Balancer {
		// It may have joined in an earlier update, and is about to take another's place.
		if !b.vm.PoweredOn {
			return fmt.Errorf("%s is powered off; power it on, or add its name to replace", b.name)
		}
		return nil
	}
	if err := b.SyncLabelsAndTaints(ctx, b.name); err != nil {
		return err
	}
	if err := b.verify(ctx, deadline); err != nil {
		return b.notServingError(err)
	}
	if err := b.spreadDNS(ctx); err != nil {
		return err
	}
	if err := b.addToLoadBalancer(ctx, b.vm); err != nil {
		return err
	}
	if b.name.IsControlPlane() {
		b.vm.Status.CertificateExpiry, err = b.API.CertificateExpiry(ctx, b.name.String())
		if err != nil {
			return err
		}
	}
	if b.vm.Status.KubeletExpiry.IsZero() {
		b.vm.Status.KubeletExpiry = time.Now().Add(kubeadm.KubeletClientLife(b.Cluster)).UTC().Truncate(time.Second)
	}
	b.vm.Status.Unverified = false
	return b.ClusterVMs.Save(ctx, b.vm, nil)
}

// notServingError describes a node that joined but does not work. It leaves out the guest's log, which only shows
// kubeadm's success, and redacts secret arguments, which pods' logs may quote.
func (b *boot) notServingError(err error) error {
	if errors.Is(err, wait.ErrTimeout) && !wait.IsFault(err) {
		err = fmt.Errorf("%w (bootstrap.timeout is %s)", err, b.Cluster.Bootstrap.Timeout)
	}
	text := err.Error()
	for _, argument := range b.Cluster.PrivateArguments(b.pool) {
		text = strings.ReplaceAll(text, argument.Value, "[value of --"+argument.Flag+"]")
	}
	cleaned := fmt.Errorf("%s joined, but does not serve: %s", b.name, text)
	if wait.IsFault(err) {
		return wait.Fault(cleaned)
	}
	return cleaned
}

// claim records on the VM that one more Node resource has taken it over.
func (o *Operator) claim(ctx context.Context, name machine.Name) (*boot, error) {
	vm, err := o.getVM(ctx, name)
	if err != nil {
		return nil, err
	}
	pool, wanted := o.Cluster.Pool(name.Pool)
	if !wanted || vm.Status.Phase == machine.Leaving || vm.Status.Phase == machine.Left {
		return nil, fmt.Errorf("%s is on its way out; update the whole stack, with no --target", name)
	}
	vm.Status.Claims++
	if vm.Status.Phase != machine.Joined {
		vm.Status.Phase = machine.Joining
		vm.Status.APIAddress = o.unstatedAPIAddress()
		vm.Status.Unverified = !pool.Balancer
	}
	b := &boot{Operator: o, name: name, pool: pool.At(name.Index), vm: vm, report: guest.Read(vm.Guestinfo)}
	return b, o.ClusterVMs.Save(ctx, vm, nil)
}

// predecessors lists the earlier machines of a slot, oldest first, including those of which only a Node is left.
func (o *Operator) predecessors(ctx context.Context, name machine.Name) ([]machine.Name, error) {
	vms, err := o.ClusterVMs.List(ctx, name.Succeeds)
	if err != nil {
		return nil, err
	}
	var names []machine.Name
	if !o.Cluster.IsBalancer(name.Pool) {
		names, err = o.nodeNames(ctx)
		if err != nil {
			return nil, err
		}
	}
	names = slices.DeleteFunc(names, func(other machine.Name) bool { return !name.Succeeds(other) })
	for _, vm := range vms {
		names = append(names, vm.Name)
	}
	slices.SortFunc(names, func(a, b machine.Name) int { return a.Generation - b.Generation })
	return slices.Compact(names), nil
}
