package lifecycle_test

import (
	"context"
	"errors"
	"maps"
	"net/netip"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/plan/machine"
)

// What stands in front of the API: a balancer with an API, or HAProxy's VMs.

// chosenFront is the name that the balancer with an API gave itself.
var chosenFront = machine.APIAddress{Host: "inside.example.test", PublicHost: "outside.example.test", Port: spec.APIServerPort}

type target struct {
	pool    string
	address netip.Addr
}

func (t target) String() string { return t.pool + " " + t.address.String() }

func (vm *simVM) target() target { return target{vm.Name.Pool, vm.Mark.Address} }

// simBalancer has a target group for every pool.
type simBalancer struct{ *world }

func (b simBalancer) Admit(_ context.Context, pool string, address netip.Addr) error {
	err := b.callBehindEndpoint()
	if err == nil {
		b.act("admit "+address.String(), func() { b.targets[target{pool, address}] = true })
	}
	return err
}

func (b simBalancer) Withdraw(_ context.Context, pool string, address netip.Addr, _ func(string)) error {
	leaving := target{pool, address}
	if err := b.callBehindEndpoint(); err != nil || !b.targets[leaving] {
		return err
	}
	if pool == spec.ControlPlanePool && !b.leadsTo(func(vm *simVM) bool { return vm.target() != leaving }) {
		return errors.New("no other target is healthy")
	}
	b.act("withdraw "+address.String(), func() { delete(b.targets, leaving) })
	return nil
}

func (b simBalancer) synced(members balancer.Members) map[target]bool {
	targets := map[target]bool{}
	for pool, addresses := range members.Serving {
		for _, address := range addresses {
			targets[target{pool, address}] = true
		}
	}
	for held := range b.targets {
		if slices.Contains(members.Passing[held.pool], held.address) {
			targets[held] = true
		}
	}
	return targets
}

func (b simBalancer) Drifted(_ context.Context, members balancer.Members) (bool, error) {
	return !maps.Equal(b.synced(members), b.targets), b.call()
}

func (b simBalancer) Sync(_ context.Context, members balancer.Members) error {
	err := b.call()
	if err == nil {
		b.act("sync the balancer", func() { b.targets = b.synced(members) })
	}
	return err
}

// callBehindEndpoint is a call that the provider can make only once the APIEndpoint has told it where to.
func (w *world) callBehindEndpoint() error {
	if w.kind == withBalancerAPI && w.beforeEndpoint {
		w.violate("a step that does not wait for the frontend uses the endpoint")
	}
	return w.call()
}

func (w *world) isBalancer(vm *simVM) bool { return w.cluster.IsBalancer(vm.Name.Pool) }

// hasBalancerVM counts only those that Slipway knows to work.
func (w *world) hasBalancerVM() bool {
	return w.kind == withHAProxy && slices.ContainsFunc(w.vms, func(vm *simVM) bool { return w.isBalancer(vm) && vm.PoweredOn && vm.HasJoined() })
}

// sendsTo tells whether the endpoint would give a control plane a new connection.
func (w *world) sendsTo(vm *simVM) bool {
	if w.kind == withBalancerAPI {
		return w.targets[vm.target()]
	}
	if node := w.nodes[vm.name]; node != nil && node.withdrawn {
		return false
	}
	return w.kind != withHAProxy || w.direct || slices.ContainsFunc(w.vms, func(lb *simVM) bool {
		return lb.PoweredOn && lb.done && slices.Contains(lb.Mark.Backends, vm.Mark.Address)
	})
}

// leadsTo tells whether the endpoint reaches one of some API servers.
func (w *world) leadsTo(some func(*simVM) bool) bool {
	return slices.ContainsFunc(w.members, func(m *simMember) bool { return m.alive() && some(m.vm) && w.sendsTo(m.vm) })
}

func (w *world) AwaitOther(_ context.Context, name string) error {
	err := w.request()
	if err == nil && w.kind == withHAProxy && !w.leadsTo(func(vm *simVM) bool { return vm.name != name }) {
		return errors.New("the endpoint uses no other control plane")
	}
	return err
}

func (w *world) Withdraw(_ context.Context, name, _ string) error {
	return w.editNode(name, func(node *simNode) { node.withdrawn = true })
}

// checkForwarding holds while a control plane joins.
func (w *world) checkForwarding() {
	joining := w.vm(w.joining)
	if joining == nil || !joining.Name.IsControlPlane() {
		return
	}
	for _, vm := range w.vms {
		if w.isBalancer(vm) && vm.HasJoined() && !slices.Contains(vm.Mark.Backends, joining.Mark.Address) {
			w.violate("%s joins at %s, and %s forwards only to %v", joining.name, joining.Mark.Address, vm.name, vm.Mark.Backends)
		}
	}
}

// checkEndpointConverged holds after every update that succeeds.
func (w *world) checkEndpointConverged() {
	serving := map[target]bool{}
	for _, vm := range w.vms {
		serving[vm.target()] = true
		if node := w.nodes[vm.name]; node != nil && node.withdrawn {
			w.violate("%s is left withdrawn", vm.name)
		}
		if apiAddress := vm.Status.APIAddress; w.kind == withBalancerAPI && (apiAddress == nil || apiAddress.Host != chosenFront.Host) {
			w.violate("%s records the endpoint %v", vm.name, apiAddress)
		}
	}
	if w.kind == withBalancerAPI && !maps.Equal(w.targets, serving) {
		w.violate("the balancer holds %v, want %v", slices.Collect(maps.Keys(w.targets)), slices.Collect(maps.Keys(serving)))
	}
}
