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

// Prepare makes way for a machine before its VM is cloned.
func (o *Operator) Prepare(ctx context.Context, name machine.Name, address netip.Addr, first []machine.Name) error {
	for _, old := range first {
		if err := o.Retire(ctx, old); err != nil {
			return err
		}
	}
	holders, err := o.Fleet.Holders(ctx, address)
	if err != nil {
		return err
	}
	for _, holder := range holders {
		if holder != name {
			return fmt.Errorf("%s still has the address %s; run `pulumi up` with no --target", holder, address)
		}
	}
	earlier, err := o.Fleet.List(ctx, name.Succeeds)
	if err != nil {
		return err
	}
	// This comes last: until then, taking the change back leaves the old machine as it was.
	for _, vm := range earlier {
		if !vm.Status.Superseded {
			vm.Status.Superseded = true
			if err := o.Fleet.Save(ctx, vm, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// Join makes a machine a serving node and then retires its predecessors. The engine would delete them only
// at the end of the update, by when three etcd members would have become six.
func (o *Operator) Join(ctx context.Context, name machine.Name) (machine.VM, error) {
	vm, err := o.serve(ctx, name)
	if err != nil {
		return vm, err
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

// enter has a machine run kubeadm unless it has joined, and says by when it must serve.
// The next control plane may follow as soon as this one's etcd member serves.
func (o *Operator) enter(ctx context.Context, name machine.Name) (b *boot, deadline time.Time, err error) {
	if name.IsControlPlane() {
		release, err := o.turn(ctx, name.Pool)
		if err != nil {
			return nil, deadline, err
		}
		defer release()
	}
	if b, err = o.claim(ctx, name); err != nil {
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
		return b, deadline, b.unfit(err)
	}
	return b, deadline, nil
}

// serve turns a node away only in the run that sent its payload. One that has been in the cluster for longer may hold data.
func (o *Operator) serve(ctx context.Context, name machine.Name) (machine.VM, error) {
	b, deadline, err := o.enter(ctx, name)
	if err == nil {
		err = b.complete(ctx, deadline)
	}
	if wait.IsFault(err) && b.sent != "" && ctx.Err() == nil {
		err = errors.Join(err, o.turnAway(ctx, b.vm))
	}
	if err != nil {
		return machine.VM{}, err
	}
	return b.vm, nil
}

// complete does what lies between a machine's join and its serving.
func (b *boot) complete(ctx context.Context, deadline time.Time) (err error) {
	if b.pool.Balancer {
		// It may have joined in an earlier update, and is about to take another's place.
		if !b.vm.PoweredOn {
			return fmt.Errorf("%s is powered off; power it on, or add its name to replace", b.name)
		}
		return nil
	}
	if err := b.Decorate(ctx, b.name); err != nil {
		return err
	}
	if err := b.verify(ctx, deadline); err != nil {
		return b.unfit(err)
	}
	if err := b.spreadDNS(ctx); err != nil {
		return err
	}
	if err := b.expose(ctx, b.vm); err != nil {
		return err
	}
	if b.name.IsControlPlane() {
		if b.vm.Status.CertificateExpiry, err = b.API.CertificateExpiry(ctx, b.name.String()); err != nil {
			return err
		}
	}
	b.vm.Status.Untried = false
	return b.Fleet.Save(ctx, b.vm, nil)
}

// unfit leaves the guest's log out, which ends in kubeadm's success. The logs that it has instead come from pods.
func (b *boot) unfit(err error) error {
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

func (o *Operator) claim(ctx context.Context, name machine.Name) (*boot, error) {
	vm, err := o.get(ctx, name)
	if err != nil {
		return nil, err
	}
	pool, wanted := o.Cluster.Pool(name.Pool)
	if !wanted || vm.Status.Phase == machine.Leaving || vm.Status.Phase == machine.Left {
		return nil, fmt.Errorf("%s is on its way out; run `pulumi up` with no --target", name)
	}
	if vm.Status.Claims++; vm.Status.Phase != machine.Joined {
		vm.Status.Phase, vm.Status.APIAddress = machine.Joining, o.unstatedAPIAddress()
		vm.Status.Untried = !pool.Balancer
	}
	return &boot{Operator: o, name: name, pool: pool.At(name.Index), vm: vm, report: guest.Read(vm.Guestinfo)}, o.Fleet.Save(ctx, vm, nil)
}

// Decorate brings a node's labels and taints in line with its pool's.
func (o *Operator) Decorate(ctx context.Context, name machine.Name) error {
	pool, _ := o.Cluster.Pool(name.Pool)
	if pool.Balancer {
		return nil
	}
	return o.API.Decorate(ctx, name.String(), kubeadm.Labels(pool.At(name.Index)), kubeadm.Taints(o.Cluster, pool))
}

// predecessors also finds those of which only a Node is left.
func (o *Operator) predecessors(ctx context.Context, name machine.Name) ([]machine.Name, error) {
	vms, err := o.Fleet.List(ctx, name.Succeeds)
	if err != nil {
		return nil, err
	}
	var names []machine.Name
	if !o.Cluster.IsBalancer(name.Pool) {
		if names, err = o.nodeNames(ctx); err != nil {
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

// nodeNames lists our Nodes once in an update. A predecessor that registers later has a VM.
func (o *Operator) nodeNames(ctx context.Context) ([]machine.Name, error) {
	if known := o.earlierNodes.Load(); known != nil {
		return slices.Clone(*known), nil
	}
	nodes, err := o.API.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	var names []machine.Name
	for _, node := range nodes {
		if name, ours := node.Machine(o.Cluster.Name); ours {
			names = append(names, name)
		}
	}
	o.earlierNodes.Store(&names)
	return slices.Clone(names), nil
}
