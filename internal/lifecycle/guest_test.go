package lifecycle_test

import (
	"encoding/base64"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

const (
	guestKeys = "guestinfo.slipway."
	// A template by this name has a kubelet that never starts.
	brokenTemplate = "broken"
	// This one's guest knows why it fails.
	crashingTemplate = "crashing"
	// This one's agent never starts.
	silentTemplate = "silent"
	// A control plane that joins from this one votes, but nothing can reach its kubelet.
	deafTemplate = "deaf"
)

// simVM is a VM and its guest, which goes on by itself whatever happens to Pulumi.
type simVM struct {
	machine.VM
	name string

	due     time.Time
	payload string
	// steps are what kubeadm still has to do. A step returns false to fail the attempt.
	steps   []func() bool
	kubelet bool
	done    bool
	cured   bool

	// said is the agent's last state. It has to say it again if forgotten is set, unless it is done and of the first release.
	said                    guest.State
	forgotten, firstRelease bool
	// cause is what a failing guest has found.
	cause string
	agent simAgent
}

// forget is a power-off, at which vSphere drops the guestinfo that was set while the VM ran.
func (vm *simVM) forget() {
	clear(vm.Guestinfo)
	vm.forgotten, vm.GuestAddresses = true, nil
}

// reboot is what the agent does when the power is back.
func (vm *simVM) reboot() {
	vm.forgotten, vm.GuestAddresses = false, []netip.Addr{vm.Mark.Address}
	switch {
	case vm.payload == "", vm.done && vm.firstRelease:
	case vm.done:
		vm.report(guest.Done)
	case vm.said == guest.Running:
		vm.steps = nil
		vm.announce(guest.Failed)
	default:
		vm.announce(vm.said)
	}
}

func (vm *simVM) announce(state guest.State) {
	vm.Guestinfo[guestKeys+"key"], vm.Guestinfo[guestKeys+"kubeadm"] = guestKey, vm.Mark.Version.String()
	vm.report(state)
}

func (vm *simVM) deaf() bool {
	return vm.Mark.Shape["image.template"] == deafTemplate && !vm.Status.RunsInit && !vm.cured
}

func (vm *simVM) report(state guest.State) {
	vm.said, vm.Guestinfo[guestKeys+"status"] = state, vm.payload+" "+string(state)
	if state == guest.Failed {
		vm.Guestinfo[guestKeys+"log"] = base64.StdEncoding.EncodeToString([]byte("kubeadm's last words\n" + vm.cause))
	}
}

// advance lets each guest take the step that is due.
func (w *world) advance() {
	now := time.Now()
	for _, vm := range w.vms {
		if !vm.PoweredOn {
			vm.forget()
		} else if vm.forgotten {
			vm.reboot()
		}
		if vm.PoweredOn {
			w.probe(vm)
		}
		if vm.PoweredOn && !vm.done && !now.Before(vm.due) {
			vm.due = now.Add(time.Duration(w.random.IntN(1500)) * time.Millisecond)
			w.runGuest(vm)
			w.check()
		}
	}
	w.schedule()
}

func (w *world) runGuest(vm *simVM) {
	pending, _, _ := strings.Cut(vm.Guestinfo[guestKeys+"payload"], " ")
	switch {
	case vm.Mark.Shape["image.template"] == silentTemplate:
	case vm.payload == "":
		vm.payload = guest.BootID
		vm.announce(guest.Waiting)
	case len(vm.steps) > 0:
		step := vm.steps[0]
		vm.steps = vm.steps[1:]
		if !step() {
			w.logf("%s fails", vm.name)
			vm.steps = nil
			vm.report(guest.Failed)
		} else if len(vm.steps) == 0 {
			vm.done = true
			w.logf("%s is done", vm.name)
			vm.report(guest.Done)
		}
	case pending != "" && pending != vm.payload:
		if m := w.memberOf(vm); m != nil && !m.Learner {
			w.violate("%s resets while its member votes", vm.name)
		}
		if w.isContested(vm) {
			w.violate("%s is sent a payload, although the neighbour has %s", vm.name, vm.Mark.Address)
		}
		vm.payload, vm.kubelet, vm.steps = pending, false, w.kubeadm(vm)
		vm.report(guest.Running)
	}
}

func (w *world) kubeadm(vm *simVM) []func() bool {
	register := func() bool {
		if vm.Mark.Shape["image.template"] == crashingTemplate {
			vm.cause = "[broken] kubelet keeps crashing"
			return false
		}
		if vm.Mark.Shape["image.template"] == brokenTemplate || !w.quorate() || !w.tokens[vm.name] || w.foreign[vm.name].Foreign {
			return false
		}
		vm.kubelet = true
		w.nodes[vm.name] = &simNode{Node: machine.Node{Name: vm.name, ProviderID: vm.ProviderID(), Version: vm.Mark.Version, Since: time.Now()}}
		return true
	}
	label := func() bool {
		node := w.nodes[vm.name]
		if node != nil {
			node.ControlPlane = true
		}
		return node != nil
	}
	switch {
	case w.isBalancer(vm):
		return []func() bool{func() bool { return vm.Mark.Shape["image.template"] != brokenTemplate }}
	case w.initNodes[vm.name]:
		return []func() bool{func() bool { return w.found(vm) }, register, label}
	case vm.Name.IsControlPlane():
		return []func() bool{func() bool { return w.addLearner(vm) }, register, func() bool { return w.promote(vm) }, label}
	}
	return []func() bool{register}
}

func (w *world) newMember(vm *simVM) *simMember {
	w.serial++
	return &simMember{Member: quorum.Member{ID: w.serial, Address: vm.Mark.Address}, vm: vm}
}

func (w *world) found(vm *simVM) bool {
	if w.initialized && w.cluster.Restore == nil {
		w.violate("%s runs a second init", vm.name)
	}
	if slices.ContainsFunc(w.members, func(m *simMember) bool { return slices.Contains(w.vms, m.vm) }) {
		w.violate("%s runs init beside another member", vm.name)
	}
	if w.kind == withBalancerAPI && !w.sendsTo(vm) {
		w.violate("%s runs init before it is behind the balancer", vm.name)
	}
	w.logf("%s runs init", vm.name)
	w.leader = w.newMember(vm)
	w.leader.Name, w.members = vm.name, []*simMember{w.leader}
	w.tokens[vm.name] = true
	if !w.initialized {
		clear(w.nodes)
	}
	return true
}

// addLearner is as strict as etcd: one learner, every member connected, no peer address twice.
func (w *world) addLearner(vm *simVM) bool {
	if !w.tokens[vm.name] || len(w.members) == 0 || slices.ContainsFunc(w.members, func(m *simMember) bool {
		return m.Learner || !m.alive() || m.Address == vm.Mark.Address
	}) {
		return false
	}
	w.logf("%s is a learner", vm.name)
	learner := w.newMember(vm)
	learner.Learner, w.members = true, append(w.members, learner)
	return true
}

func (w *world) promote(vm *simVM) bool {
	member := w.memberOf(vm)
	if member == nil || !w.quorate() {
		return false
	}
	w.logf("%s votes", vm.name)
	member.Name, member.Learner = vm.name, false
	return true
}
