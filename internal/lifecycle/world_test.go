package lifecycle_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// kind is what serves the API.
type kind int

const (
	withStatedHost kind = iota
	withBalancerAPI
	withHAProxy
	withExternalControlPlane
	kinds
)

// world is vCenter, the guests, Kubernetes and etcd, as plain data. It is no kinder than they are, and it
// fails the test the moment that an invariant breaks. Its fakes are in the files beside this one.
type world struct {
	t       *testing.T
	random  *rand.Rand
	history []string
	kind    kind
	cluster spec.Cluster
	// slots are those that the last update has chosen for the worker pools.
	slots map[string][]int
	// tally counts the events of TestModel's sequences, and effects what Slipway has done to the cluster.
	tally   *tally
	effects int

	vms     []*simVM
	nodes   map[string]*simNode
	members []*simMember
	leader  *simMember
	tokens  map[string]bool
	// volumes has a node-local volume's name by its node's. It outlasts the Node.
	volumes map[string]string
	// replicas are the pods of a database, if the cluster has one.
	replicas []*simReplica
	// claiming makes more of them appear.
	claiming bool
	// controller has the controller manager and the scheduler that lead.
	controller *simVM
	// approved names the requests for serving certificates that were approved. No kubelet should make those in forged.
	approved []string
	forged   []machine.ServingRequest
	// uninitialized names the nodes that a cloud controller has not seen to.
	uninitialized []string
	// initNodes were handed an init token, which is how a guest knows its payload to be an init.
	initNodes map[string]bool
	serial    uint64

	// clock is how far that of vCenter and of the nodes is ahead of Slipway's.
	clock time.Duration
	// aside are the VMs that a restore has kept.
	aside     []*simVM
	neighbour neighbour
	gates     simGates

	// targets are those of the balancer with an API.
	targets map[target]bool
	// beforeEndpoint is set from the plan until the APIEndpoint's step, and direct while a plan goes round dead balancers.
	beforeEndpoint, direct bool
	// joining names the machine that a step is making a node of.
	joining string

	// An external control plane has the version server and the foreign nodes, and is silent before awayUntil.
	server    spec.Version
	foreign   map[string]machine.Node
	awayUntil time.Time
	vacating  bool

	// initialized is set once the first init is known to have succeeded.
	initialized bool
	// peak has the largest settings since the last update that converged, which bound what may be under way.
	peakMembers, peakUnavailable int
	// takenDown are the worker slots that Slipway emptied before their successors served.
	takenDown map[machine.Slot]bool

	// fuse counts the calls until the process is killed. After that no call has any effect.
	fuse   int
	killed bool
	kill   context.CancelFunc
	// gentle makes the fuse end in interrupt, which is the first Ctrl-C.
	gentle    bool
	interrupt func()
	// beforeCall lets a test act in the midst of a step.
	beforeCall func()
	// flaky makes some answers from etcd get lost after the change was made.
	flaky bool
}

type simNode struct {
	machine.Node
	cordoned, drained bool
	// withdrawn has told an endpoint with no API that it leaves.
	withdrawn bool
	// pinned has a pod that its budget does not let go.
	pinned bool
}

type simMember struct {
	quorum.Member
	vm *simVM
}

var errKilled = errors.New("killed")

func (w *world) logf(format string, args ...any) {
	w.history = append(w.history, fmt.Sprintf(format, args...))
}

func (w *world) violate(format string, args ...any) {
	w.t.Helper()
	w.t.Fatalf("%s\nafter:\n  %s", fmt.Sprintf(format, args...), strings.Join(w.history, "\n  "))
}

// call starts every call from the process under test.
func (w *world) call() error {
	w.advance()
	w.claimVolumes()
	if w.beforeCall != nil {
		w.beforeCall()
	}
	w.fuse--
	if w.fuse == 0 && w.gentle {
		w.logf("interrupted")
		w.interrupt()
	} else if w.fuse == 0 {
		w.logf("killed")
		w.killed = true
		w.kill()
	}
	if w.killed {
		return errKilled
	}
	return nil
}

// request is a call to the cluster.
func (w *world) request() error {
	if err := w.callBehindEndpoint(); err != nil {
		return err
	}
	if !w.quorate() || w.kind != withExternalControlPlane && !w.leadsTo(func(*simVM) bool { return true }) {
		return errors.New("the API does not answer")
	}
	return nil
}

func (w *world) vm(name string) *simVM {
	for _, vm := range w.vms {
		if vm.name == name {
			return vm
		}
	}
	return nil
}

func (w *world) memberOf(vm *simVM) *simMember {
	for _, m := range w.members {
		if m.vm == vm {
			return m
		}
	}
	return nil
}

func (m *simMember) alive() bool { return m.Name != "" && m.vm.PoweredOn }

func (w *world) quorate() bool {
	if w.kind == withExternalControlPlane {
		return !time.Now().Before(w.awayUntil)
	}
	voters, alive := 0, 0
	for _, m := range w.members {
		if !m.Learner {
			voters++
			if m.alive() {
				alive++
			}
		}
	}
	return alive > voters/2
}

func (w *world) ready(name string) bool {
	vm := w.vm(name)
	return w.nodes[name] != nil && vm != nil && vm.PoweredOn && vm.kubelet
}

func (w *world) nodeNames() []string { return slices.Sorted(maps.Keys(w.nodes)) }

func (w *world) pullPlug(vm *simVM) {
	vm.PoweredOn = false
	if node := w.nodes[vm.name]; node != nil {
		node.Since = time.Now()
	}
}

func (w *world) remove(vm *simVM) {
	w.pullPlug(vm)
	delete(w.volumes, vm.name)
	w.vms = slices.DeleteFunc(w.vms, func(other *simVM) bool { return other == vm })
}

// act makes one change on Slipway's behalf, and checks the invariants after it.
func (w *world) act(description string, change func()) {
	w.logf("%s", description)
	w.effects++
	quorate, balanced := w.quorate(), w.hasBalancerVM()
	change()
	if w.initialized && quorate && !w.quorate() {
		w.violate("%s cost etcd its quorum", description)
	}
	if balanced && !w.hasBalancerVM() {
		w.violate("%s left the endpoint without a balancer", description)
	}
	w.check()
}

func (w *world) check() {
	w.checkForwarding()
	if len(w.members) > w.peakMembers+1 {
		w.violate("etcd has %d members for %d replicas", len(w.members), w.peakMembers)
	}
	for i, vm := range w.vms {
		for _, other := range w.vms[:i] {
			if vm.Mark.Address.IsValid() && vm.Mark.Address == other.Mark.Address {
				w.violate("%s and %s both have %s", vm.name, other.name, vm.Mark.Address)
			}
		}
		if vm.Name.IsControlPlane() || !w.ready(vm.name) {
			continue
		}
		if w.kind == withExternalControlPlane && w.server.Minor < vm.Mark.Version.Minor {
			w.violate("the kubelet on %s is newer than the external control plane", vm.name)
		}
		for _, m := range w.members {
			if lead := m.vm.Mark.Version.Minor - vm.Mark.Version.Minor; !m.Learner && m.alive() && (lead < 0 || lead > spec.MaxSkew) {
				w.violate("the kubelet on %s has %s, and the API server on %s has %s", vm.name, vm.Mark.Version, m.Name, m.vm.Mark.Version)
			}
		}
	}
	w.checkAPIServerSkew()
	down := map[string]int{}
	for slot := range w.takenDown {
		if w.serving(slot, nil) || !w.wants(slot) {
			delete(w.takenDown, slot)
			continue
		}
		down[slot.Pool]++
		if down[slot.Pool] > w.peakUnavailable {
			w.violate("%d nodes of %s were taken down, and maxUnavailable is %d", down[slot.Pool], slot.Pool, w.peakUnavailable)
		}
	}
}

func (w *world) checkAPIServerSkew() {
	for _, a := range w.members {
		for _, b := range w.members {
			if a.alive() && b.alive() && a.vm.Mark.Version.Minor > b.vm.Mark.Version.Minor+1 {
				w.violate("the API servers on %s and %s are more than a minor release apart", a.Name, b.Name)
			}
		}
	}
}

// wants tells whether the settings have a slot, with the last update's choice.
func (w *world) wants(slot machine.Slot) bool {
	chosen, isChosen := w.slots[slot.Pool]
	if _, exists := w.cluster.WorkerPools[slot.Pool]; exists && isChosen {
		return slices.Contains(chosen, slot.Index)
	}
	return slot.WantedBy(w.cluster)
}

func (w *world) serving(slot machine.Slot, except *simVM) bool {
	return slices.ContainsFunc(w.vms, func(vm *simVM) bool {
		return vm != except && vm.Name.Slot == slot && w.ready(vm.name) && !w.nodes[vm.name].cordoned &&
			vm.Status.Phase != machine.Leaving
	})
}
