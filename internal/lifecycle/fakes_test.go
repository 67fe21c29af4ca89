package lifecycle_test

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// The world is the lifecycle's ClusterVMs, API and Etcd.

func (vm *simVM) snapshot() machine.VM {
	copied := vm.VM
	copied.Guestinfo = maps.Clone(vm.Guestinfo)
	return copied
}

func (w *world) List(_ context.Context, want func(machine.Name) bool) (vms []machine.VM, err error) {
	if err := w.call(); err != nil {
		return nil, err
	}
	for _, vm := range w.vms {
		if vm.Mark.ClusterID != "" && want(vm.Name) {
			vms = append(vms, vm.snapshot())
		}
	}
	return vms, nil
}

func (w *world) Get(_ context.Context, name machine.Name) (machine.VM, bool, error) {
	if err := w.call(); err != nil {
		return machine.VM{}, false, err
	}
	for _, vm := range w.vms {
		if vm.Name == name {
			return vm.snapshot(), true, nil
		}
	}
	return machine.VM{}, false, nil
}

func (w *world) Holders(ctx context.Context, address netip.Addr) (names []machine.Name, err error) {
	vms, err := w.List(ctx, lifecycle.Everything)
	for _, vm := range vms {
		if address.IsValid() && vm.Mark.Address == address {
			names = append(names, vm.Name)
		}
	}
	return names, err
}

// AwaitGuestinfo wakes early or late, as it may in vCenter.
func (w *world) AwaitGuestinfo(ctx context.Context, _ machine.VM, limit time.Duration) error {
	return wait.Pause(ctx, []time.Duration{time.Second, time.Second, limit}[w.random.IntN(3)])
}

func (w *world) Save(ctx context.Context, saved machine.VM, guestinfo map[string]string) error {
	if err := cmp.Or(w.call(), ctx.Err()); err != nil {
		return err
	}
	vm := w.vm(saved.Ref)
	if vm == nil {
		return errors.New("no such VM")
	}
	// A node counts against maxUnavailable from the moment that it is marked to go, unless it is turned away before it ever served.
	if vm.name != w.joining && vm.Status.Phase == machine.Joined && saved.Status.Phase == machine.Leaving && !vm.Name.IsControlPlane() &&
		w.wants(vm.Name.Slot) && w.ready(vm.name) && !w.serving(vm.Name.Slot, vm) {
		w.takenDown[vm.Name.Slot] = true
	}
	if vm.Status.Phase == machine.Joined && saved.Status.Phase == machine.Leaving {
		w.checkSuccessor(vm)
	}
	vm.Status = saved.Status
	maps.Copy(vm.Guestinfo, guestinfo)
	maps.DeleteFunc(vm.Guestinfo, func(_, value string) bool { return value == "" })
	return nil
}

func (w *world) PowerOff(_ context.Context, vm machine.VM) error {
	return w.stopVM(vm.Ref, "power off ", w.pullPlug)
}

func (w *world) ShutDown(_ context.Context, vm machine.VM) error {
	return w.stopVM(vm.Ref, "shut down ", w.pullPlug)
}

func (w *world) Destroy(_ context.Context, vm machine.VM) error {
	return w.stopVM(vm.Ref, "destroy ", func(vm *simVM) {
		w.checkVolumeLoss(vm)
		w.remove(vm)
	})
}

func (w *world) stopVM(name, verb string, stop func(*simVM)) error {
	err := w.call()
	vm := w.vm(name)
	if err != nil || vm == nil {
		return err
	}
	if m := w.memberOf(vm); w.initialized && m != nil && !m.Learner && vm.Status.Phase != machine.Failed && len(w.members) > 1 {
		w.violate("%s%s, which still votes", verb, name)
	}
	if w.initialized && vm.HasJoined() && w.ready(name) && w.quorate() && !w.nodes[name].drained && (!w.vacating || w.hasRoomForPods()) {
		w.violate("%s%s, which was not drained", verb, name)
	}
	if !vm.HasJoined() && vm.Status.RunsInit && !vm.done {
		// An init that never finished takes nothing with it.
		w.logf("%s%s", verb, name)
		stop(vm)
		return nil
	}
	w.act(verb+name, func() { stop(vm) })
	return nil
}

func (w *world) Answering(context.Context) ([]string, error)    { return nil, w.request() }
func (w *world) CheckInitialized(context.Context, string) error { return w.request() }
func (w *world) CheckEndpoint(context.Context, string) error    { return w.request() }
func (w *world) Configure(context.Context, []byte) error        { return w.request() }

func (w *world) UpgradeAddons(_ context.Context, version spec.Version) error {
	return w.change(func() {
		if slices.ContainsFunc(w.members, func(m *simMember) bool { return m.alive() && m.vm.Mark.Version.Minor < version.Minor }) {
			w.violate("kube-proxy is upgraded to %s, past an API server", version)
		}
	})
}

// LabelsAndTaints shows no node, since nobody edits a label in this world.
func (w *world) LabelsAndTaints(context.Context) (map[string]machine.LabelsAndTaints, error) {
	return nil, nil
}

func (w *world) SyncLabelsAndTaints(_ context.Context, name string, _ map[string]string, _ []corev1.Taint) error {
	return w.editNode(name, func(*simNode) {})
}

func (w *world) CertificateExpiry(context.Context, string) (time.Time, error) {
	return time.Now().Add(w.cluster.Certificates.Validity.Std()), w.request()
}

func (w *world) InitToken(node string) (string, error) {
	for index := range 2 {
		fills := func(vm *simVM) bool { return w.isBalancer(vm) && vm.Name.Index == index && vm.HasJoined() }
		if !w.killed && w.kind == withHAProxy && !slices.ContainsFunc(w.vms, fills) {
			w.violate("%s is told to init before the balancers are there", node)
		}
	}
	w.initNodes[node] = true
	return "abcdef.0123456789abcdef", nil
}

// change makes a change to the cluster if the request gets there.
func (w *world) change(change func()) error {
	err := w.request()
	if err == nil {
		change()
	}
	return err
}

func (w *world) CreateToken(_ context.Context, node string, _ time.Duration) (string, error) {
	return "abcdef.0123456789abcdef", w.change(func() { w.tokens[node] = true })
}

func (w *world) RevokeToken(_ context.Context, node string) error {
	return w.change(func() { delete(w.tokens, node) })
}

func (w *world) summary(name string) machine.Node {
	node := w.nodes[name].Node
	node.Ready, node.Uninitialized = w.ready(name), slices.Contains(w.uninitialized, name)
	return node
}

func (w *world) Nodes(context.Context) (map[string]machine.Node, error) {
	nodes := map[string]machine.Node{}
	return nodes, w.change(func() {
		maps.Copy(nodes, w.foreign)
		for name := range w.nodes {
			nodes[name] = w.summary(name)
		}
	})
}

func (w *world) ControlPlanes(ctx context.Context) (map[string]machine.Node, error) {
	nodes, err := w.Nodes(ctx)
	maps.DeleteFunc(nodes, func(_ string, node machine.Node) bool { return !node.ControlPlane })
	return nodes, err
}

func (w *world) Node(_ context.Context, name string) (machine.Node, bool, error) {
	if err := w.request(); err != nil {
		return machine.Node{}, false, err
	}
	if node, foreign := w.foreign[name]; foreign || w.nodes[name] == nil {
		return node, foreign, nil
	}
	return w.summary(name), true, nil
}

func (w *world) editNode(name string, edit func(*simNode)) error {
	return w.change(func() {
		if w.foreign[name].Foreign {
			w.violate("the foreign node %s is touched", name)
		}
		if node := w.nodes[name]; node != nil {
			edit(node)
		}
	})
}

func (w *world) Cordon(_ context.Context, name string) error {
	return w.editNode(name, func(node *simNode) {
		if node.Held && w.ready(name) {
			w.violate("%s is cordoned although it is held", name)
		}
		w.act("cordon "+name, func() { node.cordoned = true })
	})
}

func (w *world) Readmit(_ context.Context, name string) error {
	return w.editNode(name, func(node *simNode) { node.cordoned, node.drained, node.withdrawn = false, false, false })
}

func (w *world) Drain(_ context.Context, name string, settings spec.Drain, _ func(string)) error {
	var blocked error
	err := w.editNode(name, func(node *simNode) {
		if vm := w.vm(name); w.ready(name) && w.targets[vm.target()] {
			w.violate("%s is drained while the balancer sends to it", name)
		}
		node.drained = node.cordoned && (!node.pinned || settings.Force)
		if node.drained {
			w.evictAll(name)
		} else {
			blocked = errors.New("a budget holds a pod on " + name)
		}
	})
	return errors.Join(err, blocked)
}

func (w *world) DeleteNode(_ context.Context, name string) error {
	return w.editNode(name, func(*simNode) {
		if vm := w.vm(name); w.ready(name) && vm.HasJoined() {
			w.violate("the Node %s is deleted while its pods may run", name)
		}
		w.act("delete the node "+name, func() { delete(w.nodes, name) })
	})
}

func (w *world) Members(context.Context) (members quorum.Members, err error) {
	err = w.change(func() {
		if !w.leader.alive() {
			w.leader = w.members[slices.IndexFunc(w.members, func(m *simMember) bool { return m.alive() })]
		}
		for _, m := range w.members {
			member := m.Member
			member.Leader = m == w.leader
			if !m.alive() || m.vm.deaf() {
				member.Problem = "it does not answer"
			}
			members = append(members, member)
		}
	})
	return members, err
}

func (w *world) byID(id uint64) *simMember {
	for _, m := range w.members {
		if m.ID == id {
			return m
		}
	}
	return nil
}

func (w *world) Remove(_ context.Context, member, through quorum.Member) error {
	err := w.change(func() {
		if member.ID == through.ID || member.ID == w.leader.ID {
			w.violate("%s is removed through itself, or while it leads", member)
		}
		if m := w.byID(member.ID); m != nil && m.alive() && m.vm.HasJoined() && w.sendsTo(m.vm) {
			w.violate("%s is removed while the endpoint sends to it", member)
		}
		w.act("remove the member "+member.String(), func() {
			w.members = slices.DeleteFunc(w.members, func(m *simMember) bool { return m.ID == member.ID })
		})
	})
	if err == nil && w.flaky && w.random.IntN(2) == 0 {
		return errors.New("the answer was lost")
	}
	return err
}

func (w *world) MoveLeader(_ context.Context, _, successor quorum.Member) error {
	return w.change(func() {
		if m := w.byID(successor.ID); m != nil && m.alive() {
			w.leader = m
		}
	})
}
