package lifecycle_test

import (
	"errors"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

func (e *engine) mustServeOn(name string) {
	if vm := e.vm(name); vm == nil || vm.Status.Phase != machine.Joined || !e.ready(name) || e.nodes[name].cordoned {
		e.violate("%s is not in service", name)
	}
}

func TestARollStopsAtAHeldNodeAndGoesOnWithoutTheHold(t *testing.T) {
	for _, held := range []string{"m-cp-1-g1", "m-a-1-g1"} {
		scenario(t, func(e *engine) {
			e.cluster.Image.Template = "other"
			e.nodes[held].Held, e.nodes[held].HoldReason = true, "audit"
			e.mustRefuse(e.up(0), held+` stays: gates.timeout has passed, and it still waits for its hold to be lifted (slipway/hold="audit")`)
			e.mustServeOn(held)
			e.nodes[held].Held = false
			e.mustConverge()
		})
	}
}

func TestAChangeIsTakenBackAtAHeldNode(t *testing.T) {
	scenario(t, func(e *engine) {
		const held = "m-cp-0-g1"
		template := e.cluster.Image.Template
		e.cluster.Image.Template, e.nodes[held].Held = "other", true
		e.mustRefuse(e.up(0), "slipway/hold")
		e.cluster.Image.Template = template
		e.mustConverge()
		e.mustServeOn(held)
	})
}

func TestAConditionStopsARollButNoRepair(t *testing.T) {
	scenario(t, func(e *engine) {
		e.cluster.Gates.Conditions = []spec.GateCondition{{APIVersion: "v1", Kind: "Node", Condition: "Ready"}}
		e.gates.unmet = errors.New("it is degraded")
		e.pullPlug(e.vm("m-a-0-g1"))
		e.cluster.Replace = []string{"m-a-0-g1"}
		e.mustConverge()
		e.cluster.Replace = []string{"m-a-1-g1"}
		e.mustRefuse(e.up(0), "it is degraded")
		e.mustServeOn("m-a-1-g1")
		e.gates.unmet = nil
		e.mustConverge()
	})
}

func TestANodeIsReplacedOnWhichAnEvictedPodCannotStart(t *testing.T) {
	scenario(t, func(e *engine) {
		const drained, faulty = "m-a-0-g1", "m-a-1-g1"
		replica := &simReplica{name: "db-0", node: drained, since: time.Now().Add(-time.Hour)}
		e.replicas = []*simReplica{replica}
		e.cluster.Replace = []string{drained}
		e.mustConverge()
		replica.node, replica.since = faulty, time.Now().Add(24*time.Hour)
		e.cluster.Replace = []string{faulty}
		must.Succeed(e.t, e.up(0))
	})
}

func TestAnInterruptDoesNotWaitAtAGate(t *testing.T) {
	scenario(t, func(e *engine) {
		const held = "m-a-0-g1"
		e.cluster.Replace, e.nodes[held].Held = []string{held}, true
		began := time.Now()
		e.beforeCall = func() {
			if !e.interrupted && time.Since(began) > 5*time.Minute {
				e.interrupt()
			}
		}
		e.mustRefuse(e.up(0), "stopped by an interrupt")
		if took := time.Since(began); took > 5*time.Minute+5*time.Second {
			e.violate("the update took %s", took)
		}
		e.mustServeOn(held)
	})
}
