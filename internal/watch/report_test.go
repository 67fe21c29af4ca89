package watch

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/plan/machine"
)

func (p *process) wantHold(reason HoldReason, want bool) {
	p.t.Helper()
	if holds := p.Status().Holds; slices.ContainsFunc(holds, func(h Hold) bool { return h.Reason == reason }) != want {
		p.t.Errorf("the holds are %v; should %s be one: %t", holds, reason, want)
	}
}

func TestAHoldEndsAtTheNextLook(t *testing.T) {
	for name, meanwhile := range map[string]func(*site){
		"when its repair starts": func(*site) {},
		"while another action runs": func(s *site) {
			s.edit(func(o *Observation) { o.Applied.KubeconfigExpiry = o.Now.Add(day) }, rewritten(s))
		},
		"while vCenter is away": func(s *site) { s.edit(func(*Observation) { s.down[VCenter] = true }) },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, s *site) {
				s.edit(dead(worker0, time.Hour), held(worker0))
				watcher := s.start()
				meanwhile(s)
				pass(time.Minute)
				watcher.wantHold(NodeHeld, true)
				s.edit(dead(worker0, time.Hour))
				pass(lookInterval)
				watcher.wantHold(NodeHeld, false)
				if n := s.logged("no longer holding back"); n != 1 {
					t.Errorf("it has said so %d times", n)
				}
			})
		})
	}
}

// rewritten has the watcher read the state again.
func rewritten(s *site) edit {
	return func(o *Observation) { s.digest, o.Applied.Digest = "second", "second" }
}

func TestAnActionKeepsOnlyTheHoldsWhoseCausesLast(t *testing.T) {
	simulate(t, func(t *testing.T, s *site) {
		s.edit(dead(worker0, time.Hour), func(o *Observation) {
			o.vm(worker0).Disconnected, o.Applied.KubeconfigExpiry = true, o.Now.Add(day)
		})
		watcher := s.start()
		pass(time.Minute)
		s.want(Renew, 1)
		watcher.wantHold(VMOutOfReach, true)
		s.edit(func(o *Observation) {
			o.vm(worker0).Disconnected, o.Nodes[worker0] = false, machine.Node{Name: worker0, Ready: true}
		})
		pass(lookInterval)
		watcher.wantHold(VMOutOfReach, false)
	})
}

func TestBackingOffTellsAFailureFromAnAttemptThatCuredNothing(t *testing.T) {
	for want, failure := range map[string]error{"(renew) has failed": errors.New("no answer"), "(renew) has not helped": nil} {
		simulate(t, func(t *testing.T, s *site) {
			s.edit(func(o *Observation) { s.failure, o.Applied.KubeconfigExpiry = failure, o.Now.Add(day) })
			s.start()
			pass(s.updateTime + lookInterval)
			if s.logged(want) != 1 {
				t.Errorf("the log lacks %q", want)
			}
		})
	}
}
