package lifecycle_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

func (e *engine) count(event string) (n int) {
	for _, line := range e.history {
		if line == event {
			n++
		}
	}
	return n
}

func (e *engine) powerCycle(vm *simVM) {
	e.pullPlug(vm)
	e.pass(time.Second)
	vm.PoweredOn = true
}

// killWhileRunning kills an update once a machine has started on its payload.
func (e *engine) killWhileRunning(name string) *simVM {
	e.beforeCall = func() {
		if vm := e.vm(name); vm != nil && vm.said == guest.Running {
			e.fuse, e.beforeCall = 1, nil
		}
	}
	e.mustRefuse(e.up(0), "killed")
	return e.vm(name)
}

func TestAKnownCauseEndsAJoinAtOnceAndAnotherFailureGetsASecondAttempt(t *testing.T) {
	for _, delivery := range []spec.Delivery{spec.DeliverySealed, spec.DeliveryPlain} {
		for template, want := range map[string]struct {
			text     string
			attempts int
		}{crashingTemplate: {"did not become a node: kubelet keeps crashing", 1}, brokenTemplate: {"did not become a node: kubeadm failed", 2}} {
			scenario(t, func(e *engine) {
				e.cluster.Bootstrap.Delivery = delivery
				e.editPool("a", func(p *spec.WorkerPool) { p.Image.Template = template })
				e.mustRefuse(e.up(0), want.text)
				if got := e.count("m-a-0-g2 fails") + e.count("m-a-1-g2 fails"); got != want.attempts {
					e.violate("%s, %s: there were %d attempts", delivery, template, got)
				}
			})
		}
	}
}

func TestASilentGuestGetsTheAdviceForItsFormat(t *testing.T) {
	sum := strings.Repeat("ab", 32)
	for want, image := range map[string]spec.Image{
		"cloud-init with the VMware datasource": {},
		"has never booted":                      {Format: spec.Ignition},
		"https://files.example.test/k.raw and finds its SHA-256 to be " + sum: {
			Format: spec.Ignition, Extension: &spec.Extension{URL: "https://files.example.test/k.raw", SHA256: sum},
		},
		"redirects to GitHub. The machine has no DNS server": {Format: spec.Ignition, Extension: &spec.Extension{SHA256: sum}},
	} {
		scenario(t, func(e *engine) {
			image.Template = silentTemplate
			e.editPool("a", func(p *spec.WorkerPool) { p.Image = image })
			err := e.up(0)
			e.mustRefuse(err, want)
			if strings.Contains(err.Error(), "plain") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestAVendorsKubeadmJoins(t *testing.T) {
	scenario(t, func(e *engine) {
		e.cluster.KubernetesVersion.Build = "vmware.1"
		e.mustConverge()
	})
}

func TestAnUnobservedSuccessOutlivesAPowerCycle(t *testing.T) {
	for _, name := range []string{"m-cp-0-g1", "m-cp-1-g1", "m-a-0-g1"} {
		for _, firstRelease := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				e := newEngine(t, 1, withStatedHost)
				vm := e.killWhileRunning(name)
				e.pass(10 * time.Second)
				if !vm.done || vm.HasJoined() {
					e.violate("%s has not finished unobserved", name)
				}
				vm.firstRelease = firstRelease
				e.powerCycle(vm)
				e.mustConverge()
				if e.vm(name) != vm {
					e.violate("%s was replaced", name)
				}
			})
		}
	}
}

func TestAFirstControlPlaneThatIsOffIsNotTakenForFailed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newEngine(t, 1, withStatedHost)
		vm := e.killWhileRunning("m-cp-0-g1")
		e.pass(10 * time.Second)
		e.pullPlug(vm)
		for range 2 {
			e.mustRefuse(e.up(0), "power it on")
		}
		vm.PoweredOn = true
		e.mustConverge()
		if e.vm(vm.name) != vm {
			e.violate("the first control plane was replaced")
		}
	})
}

func TestANodeThatLostItsPowerHalfWayJoinsAgain(t *testing.T) {
	scenario(t, func(e *engine) {
		vm := e.vm("m-a-0-g1")
		vm.Status.Phase, vm.done, vm.said = machine.Joining, false, guest.Running
		e.forgetNode(vm)
		e.powerCycle(vm)
		e.mustConverge()
		if !vm.done {
			e.violate("its Node was taken for a finished join")
		}
	})
}
