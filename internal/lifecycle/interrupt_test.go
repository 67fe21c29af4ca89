package lifecycle_test

import (
	"testing"

	"github.com/slipway/slipway/internal/plan/machine"
)

func TestAnInterruptFinishesTheNodeInHandAndStartsNoOther(t *testing.T) {
	changes := map[string]func(*engine){
		"a roll":     func(e *engine) { e.cluster.Image.Template = "other" },
		"a scale-in": func(e *engine) { e.cluster.ControlPlane.Replicas = new(1) },
	}
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			for fuse, finished := 1, false; !finished && !t.Failed(); fuse += 2 {
				scenario(t, func(e *engine) {
					change(e)
					e.gentle = true
					joined := 0
					e.beforeCall = func() {
						if e.fuse == 1 {
							joined = e.countJoined()
						}
					}
					finished = e.up(fuse) == nil
					e.checkAtRest()
					if now := e.countJoined(); e.interrupted && now > joined+1 {
						e.violate("%d machines joined after the interrupt", now-joined)
					}
					e.mustConverge()
				})
			}
		})
	}
}

// countJoined counts the machines that have joined since the cluster was built.
func (e *engine) countJoined() (n int) {
	for _, vm := range e.vms {
		if vm.Name.Generation > 1 && vm.HasJoined() {
			n++
		}
	}
	return n
}

// checkAtRest wants no join and no drain half done, and no slot with two nodes.
func (e *engine) checkAtRest() {
	serving := map[machine.Slot]bool{}
	for _, vm := range e.vms {
		switch phase := vm.Status.Phase; {
		case phase == machine.Cloned || phase == machine.Left:
		case phase != machine.Joined || vm.Status.Unverified || serving[vm.Name.Slot] || e.nodes[vm.name].cordoned:
			e.violate("%s is left half way: %+v", vm.name, vm.Status)
		default:
			serving[vm.Name.Slot] = true
		}
	}
}
