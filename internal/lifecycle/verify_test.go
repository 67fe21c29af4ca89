package lifecycle_test

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

const (
	// A node from this template turns Ready, and its pods get no network.
	muteTemplate = "mute"
	// A control plane from this one looks well, and does nothing once it leads.
	idleTemplate = "idle"
)

func (vm *simVM) isFrom(template string) bool {
	return vm != nil && vm.Mark.Shape["image.template"] == template
}

func (w *world) CheckSystemPods(context.Context, string) error { return w.request() }
func (w *world) CheckAPIServer(context.Context, string) error  { return w.request() }
func (w *world) SpreadDNS(context.Context) error               { return w.request() }
func (w *world) EnsureDNSBudget(context.Context, int) error    { return w.request() }

func (w *world) VerifyPodNetwork(_ context.Context, node string, _ time.Duration) error {
	if err := w.request(); err != nil || !w.vm(node).isFrom(muteTemplate) {
		return err
	}
	return wait.Fault(errors.New("a pod gets no network"))
}

// elect leaves the lead with a control plane that runs and is not barred, the oldest if it must move.
func (w *world) elect(barred []string) *simVM {
	fit := func(vm *simVM) bool {
		return vm != nil && vm.Name.IsControlPlane() && w.ready(vm.name) && !slices.Contains(barred, vm.name)
	}
	if i := slices.IndexFunc(w.vms, fit); !fit(w.controller) && i >= 0 {
		w.controller = w.vms[i]
		w.logf("%s leads the controllers", w.controller.name)
	}
	return w.controller
}

func (w *world) Leaders(context.Context) ([]string, error) {
	if err := w.request(); err != nil || w.elect(nil) == nil {
		return nil, err
	}
	return []string{w.controller.name}, nil
}

func (w *world) MoveLeadership(_ context.Context, from []string) error {
	return w.change(func() { w.elect(from) })
}

func (w *world) VerifyControllers(context.Context, string) error {
	if err := w.request(); err != nil || !w.elect(nil).isFrom(idleTemplate) {
		return err
	}
	return wait.Fault(errors.New("the controller manager makes no pod"))
}

func (w *world) ServingRequests(context.Context) ([]machine.ServingRequest, error) {
	requests := slices.Clone(w.forged)
	for _, vm := range w.vms {
		if w.ready(vm.name) && !slices.Contains(w.approved, vm.name) {
			requests = append(requests, machine.ServingRequest{ID: vm.name, Node: vm.name, Addresses: []netip.Addr{vm.Mark.Address}})
		}
	}
	return requests, w.request()
}

func (w *world) Approve(_ context.Context, request machine.ServingRequest) error {
	return w.change(func() { w.approved = append(w.approved, request.ID) })
}

func (w *world) CheckKubelet(_ context.Context, node string) error {
	if err := w.request(); err != nil || slices.Contains(w.approved, node) {
		return err
	}
	return errors.New("the kubelet has no certificate")
}

// checkSuccessor fails the test if a node that works is taken away for one that cannot.
func (w *world) checkSuccessor(old *simVM) {
	works := func(vm *simVM) bool {
		broken := vm.isFrom(muteTemplate) || vm.Name.IsControlPlane() && vm.isFrom(idleTemplate)
		return w.isBalancer(vm) || !broken
	}
	if next := w.vm(w.joining); next != nil && next.Name.Succeeds(old.Name) && works(old) && !works(next) {
		w.violate("%s goes for %s, which does not work", old.name, next.name)
	}
}

func TestARollStopsAtTheFirstMachineThatDoesNotWorkAndCanBeTakenBack(t *testing.T) {
	for name, roll := range map[string]struct {
		change func(*engine, string)
		to     string
		cause  string
	}{
		"a control plane's pod network": {changeControlPlane, muteTemplate, "a pod gets no network"},
		"a worker's pod network":        {changeWorkers, muteTemplate, "a pod gets no network"},
		"the controllers":               {changeControlPlane, idleTemplate, "makes no pod"},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(e *engine) {
				before := e.nodeNames()
				roll.change(e, roll.to)
				err := e.up(0)
				e.mustRefuse(err, roll.cause)
				e.mustRefuse(err, "was taken out of the cluster again")
				if !slices.Equal(e.nodeNames(), before) || len(e.vms) != len(before)+1 || len(e.members) != 3 || e.elect(nil).isFrom(idleTemplate) {
					e.violate("the cluster is not as it was: %v", e.nodeNames())
				}
				roll.change(e, "")
				e.mustConverge()
			})
		})
	}
}

func changeControlPlane(e *engine, template string) { e.cluster.ControlPlane.Image.Template = template }

func changeWorkers(e *engine, template string) {
	e.editPool("a", func(p *spec.WorkerPool) { p.Image.Template = template })
}

func TestANodeThatHasServedIsNotTurnedAway(t *testing.T) {
	scenario(t, func(e *engine) {
		e.cluster.Replace = []string{"m-a-0-g1"}
		e.mustConverge()
		vm := e.vm("m-a-0-g2")
		vm.Mark.Shape = machine.Shape{"image.template": muteTemplate}
		_, err := e.operator().Join(e.t.Context(), vm.Name)
		e.mustRefuse(err, "a pod gets no network")
		if !e.ready(vm.name) {
			e.violate("%s was taken out", vm.name)
		}
	})
}

func TestOnlyAMachinesRequestForItsOwnAddressIsApproved(t *testing.T) {
	scenario(t, func(e *engine) {
		own := e.vm("m-a-0-g1").Mark.Address
		e.forged = []machine.ServingRequest{
			{ID: "the endpoint too", Node: "m-a-0-g1", Addresses: []netip.Addr{own, netip.MustParseAddr("10.0.0.10")}},
			{ID: "another's address", Node: "m-a-1-g1", Addresses: []netip.Addr{own}},
			{ID: "no such machine", Node: "m-a-7-g1"},
			{ID: "someone else's", Node: "laptop"},
		}
		e.cluster.Kubelet.Args = map[string]spec.Text{"rotate-server-certificates": "true"}
		e.mustConverge()
		for _, name := range e.nodeNames() {
			if !slices.Contains(e.approved, name) {
				e.violate("%s has no certificate", name)
			}
		}
		for _, request := range e.forged {
			if slices.Contains(e.approved, request.ID) {
				e.violate("the request for %s was approved", request.ID)
			}
		}
	})
}

func TestARerunTakesNoFurtherWorkerAwayWhileOneIsUntried(t *testing.T) {
	for fuse := 1; fuse < 60; fuse++ {
		scenario(t, func(e *engine) {
			e.editPool("a", func(p *spec.WorkerPool) {
				p.MaxSurge, p.MaxUnavailable, p.Image.Template = new(0), new(1), muteTemplate
			})
			e.notePeaks()
			_ = e.up(fuse)
			e.pass(10 * time.Second)
			e.mustRefuse(e.up(0), "a pod gets no network")
			if !e.ready("m-a-0-g1") && !e.ready("m-a-1-g1") {
				e.violate("no worker that works is left")
			}
		})
	}
}
