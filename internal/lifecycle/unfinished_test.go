package lifecycle_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestAScaleInGetsRidOfAMemberThatVotesUnseen(t *testing.T) {
	scenario(t, func(e *engine) {
		e.cluster.ControlPlane.Replicas = new(1)
		e.mustConverge()
		e.cluster.ControlPlane.Replicas, e.cluster.ControlPlane.Image.Template = new(3), deafTemplate
		e.notePeaks()
		e.mustRefuse(e.up(0), "waiting for its etcd member")
		e.cluster.ControlPlane.Replicas, e.cluster.ControlPlane.Image.Template = new(1), ""
		e.mustConverge()
	})
}

// State has no Node for it, so its own deletion comes after that of the healthy one, which it blocks.
func TestAScaleInTakesASilentMemberOutBeforeAHealthyOne(t *testing.T) {
	scenario(t, func(e *engine) {
		vm := e.vm("m-cp-2-g1")
		vm.Mark.Shape = machine.Shape{"image.template": deafTemplate}
		e.forgetNode(vm)
		e.cluster.ControlPlane.Replicas = new(1)
		e.mustConverge()
	})
}

// A restore, which a lost cluster is sent to, would throw their data away.
func TestControlPlanesThatJoinedUnrecordedKeepTheClusterAlive(t *testing.T) {
	scenario(t, func(e *engine) {
		for _, name := range []string{"m-cp-1-g1", "m-cp-2-g1"} {
			vm := e.vm(name)
			vm.Status.Phase = machine.Joining
			e.forgetNode(vm)
		}
		e.remove(e.vm("m-cp-0-g1"))
		e.pass(time.Second)
		e.mustConverge()
	})
}

// An unclaimed cluster loses Helm's record of the pod network, which by now is in state.
func TestAnyControlPlanesClaimShowsThatThePodNetworkIsInstalled(t *testing.T) {
	scenario(t, func(e *engine) {
		e.remove(e.vm("m-cp-2-g1"))
		e.vm("m-cp-0-g1").Status.Claims, e.vm("m-cp-1-g1").Status.Phase = 0, machine.Joining
		if initState, err := e.operator().InitState(t.Context()); err != nil || initState != lifecycle.Running {
			t.Errorf("the standing is %d: %v", initState, err)
		}
	})
}

// After a kill, the engine may give the turn to another control plane than the one whose guest is still joining.
func TestALearnerThatIsStillJoiningGetsAMinute(t *testing.T) {
	for needs, stays := range map[time.Duration]bool{20 * time.Second: true, time.Hour: false} {
		scenario(t, func(e *engine) {
			e.cluster.Bootstrap.Timeout = spec.Duration(5 * time.Minute)
			joining, next := e.vm("m-cp-1-g1"), e.vm("m-cp-2-g1")
			learner := e.memberOf(joining)
			learner.Name, learner.Learner = "", true
			joining.Status.Phase, joining.done, joining.due = machine.Joining, false, time.Now().Add(needs)
			joining.steps = []func() bool{func() bool { return e.promote(joining) }}
			joining.report(guest.Running)

			e.members = slices.DeleteFunc(e.members, func(m *simMember) bool { return m.vm == next })
			delete(e.nodes, next.name)
			next.Status.Phase, next.done, next.payload, next.Guestinfo = machine.Cloned, false, "", map[string]string{}

			must.Succeed(t, e.run("join", 0, func(ctx context.Context) error {
				_, err := e.operator().Join(ctx, next.Name)
				return err
			}))
			if now := e.memberOf(joining); stays && (now != learner || learner.Learner) || !stays && now != nil {
				t.Errorf("a join that needs %s has the member %+v", needs, now)
			}
		})
	}
}
