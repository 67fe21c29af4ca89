package power_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle/power"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

const worker = "prod-general-3-g1"

func (s *site) stop(ctx context.Context) error  { return s.stack().Stop(ctx, power.ShutdownTimeout) }
func (s *site) start(ctx context.Context) error { return s.stack().Start(ctx, power.StartTimeout) }

func onSite(t *testing.T, test func(*testing.T, *site)) {
	synctest.Test(t, func(t *testing.T) { test(t, newSite(t)) })
}

func TestAClusterGoesDownAndComesUpInOrder(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		must.Succeed(t, s.stop(t.Context()))
		s.wantEvents("asked general; halted general; asked cp; halted cp; asked lb; halted lb")
		s.want(true, 0, 5)

		time.Sleep(48 * time.Hour)
		must.Succeed(t, s.start(t.Context()))
		s.wantEvents("on lb; on cp; on general, API up")
		s.want(false, 6, 0)
		if !s.vm(worker).isUp() || len(s.warnings) > 0 {
			t.Errorf("the start took a stale Ready for the worker's, or warned: %v", s.warnings)
		}
	})
}

func TestAnAddedPoolGoesWithTheWorkersOfItsCluster(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.add("vision", "vision-general-0-g1")
		must.Succeed(t, s.stack("vision").Stop(t.Context(), power.ShutdownTimeout))
		s.wantEvents("asked general; halted general; asked cp; halted cp; asked lb; halted lb")
		s.want(true, 0, 6)
		must.Succeed(t, s.stack("vision").Start(t.Context(), power.StartTimeout))
		s.wantEvents("on lb; on cp; on general, API up")
		s.want(false, 7, 0)
	})
}

func TestPowerIsCutOnlyAtTheDeadline(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.vm(worker).hangs, s.vm("prod-general-0-g1").noTools = true, true
		began := time.Now()
		must.Succeed(t, s.stop(t.Context()))
		s.wantEvents("asked general; cut general; asked cp; halted cp; asked lb; halted lb")
		must.Fail(t, errors.New(strings.Join(s.warnings, "\n")), worker+" did not shut down within 3m0s, so its power is cut", "VMware Tools")
		if took := time.Since(began); took < power.ShutdownTimeout || took > power.ShutdownTimeout+time.Minute {
			t.Errorf("it took %s", took)
		}
	})
}

func TestEitherCommandFollowsAKilledOne(t *testing.T) {
	for changes := 1; changes <= 12; changes++ {
		for _, killsStart := range []bool{false, true} {
			for _, thenStarts := range []bool{false, true} {
				onSite(t, func(t *testing.T, s *site) {
					killed := s.stop
					if killsStart {
						must.Succeed(t, s.stop(t.Context()))
						killed = s.start
					}
					ctx, kill := context.WithCancel(t.Context())
					defer kill()
					s.kill, s.changesLeft = kill, changes
					_ = killed(ctx) // The last change may have been its last step.
					if !s.isStopped() && (s.count(isOn) < 6 || s.count(isCordoned) > 0) {
						t.Errorf("after %d changes the cluster is not whole, and an update would be allowed", changes)
					}
					if thenStarts {
						must.Succeed(t, s.start(t.Context()))
						s.want(false, 6, 0)
						return
					}
					must.Succeed(t, s.stop(t.Context()))
					if !s.isStopped() || s.count(isOn) > 0 || slices.ContainsFunc(s.events, func(e string) bool { return strings.HasPrefix(e, "cut") }) {
						t.Errorf("after %d changes and a stop: %v", changes, s.events)
					}
				})
			}
		}
	}
}

func TestWhatDoesNotComeBackLeavesNoClusterStopped(t *testing.T) {
	for name, c := range map[string]struct {
		fault        func(*site)
		says         string
		on, cordoned int
		within       time.Duration
	}{
		"a kubelet": {func(s *site) { s.vm(worker).noKubelet = true }, "not Ready after 10m0s: " + worker, 6, 0, 12 * time.Minute},
		"a VM":      {func(s *site) { s.vm(worker).cannotPowerOn = true }, "no host is compatible with " + worker, 5, 0, 2 * time.Minute},
		"a host":    {func(s *site) { s.vm(worker).Disconnected = true }, "lost touch with the host of " + worker, 5, 0, 2 * time.Minute},
		"a quorum": {func(s *site) { s.vm("prod-cp-0-g1").cannotPowerOn, s.vm("prod-cp-1-g1").cannotPowerOn = true, true },
			"--from-survivor", 4, 5, time.Second},
		"the API": {func(s *site) { s.vm("prod-cp-0-g1").noKubelet, s.vm("prod-cp-1-g1").noKubelet = true, true },
			"`slipway status` says why", 6, 5, 11 * time.Minute},
		"expired certificates": {func(*site) { time.Sleep(year) }, "run `slipway up`, which renews them", 6, 5, time.Second},
		"an expired kubelet": {func(s *site) { s.vm(worker).noKubelet, s.vm(worker).Status.KubeletExpiry = true, time.Now() },
			"run `slipway up`, which renews it", 6, 0, 12 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			onSite(t, func(t *testing.T, s *site) {
				must.Succeed(t, s.stop(t.Context()))
				c.fault(s)
				began := time.Now()
				must.Fail(t, s.start(t.Context()), c.says)
				s.want(false, c.on, c.cordoned)
				if time.Since(began) > c.within {
					t.Errorf("it took %s", time.Since(began))
				}
				vms, err := view{s, "prod"}.List(t.Context(), func(machine.Name) bool { return true })
				must.Succeed(t, err)
				for _, vm := range vms {
					if since := vm.NotReadySince(machine.Node{Since: began.Add(-time.Hour)}); time.Since(since) > time.Second {
						t.Errorf("%s counts as NotReady since %s", vm.Name, since)
					}
				}
			})
		})
	}
}

func TestVMsThatWerePoweredOnByHandStillNeedAStart(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		must.Succeed(t, s.stop(t.Context()))
		s.events = nil
		for _, vm := range s.vms {
			vm.PoweredOn = true
		}
		s.want(true, 6, 5)
		must.Succeed(t, s.start(t.Context()))
		s.wantEvents("")
		s.want(false, 6, 0)
	})
}

func TestAStartPowersOnNothingThatAnUpdateHasTakenOut(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		for name, c := range map[string]struct {
			phase         machine.Phase
			fenced, wasOn bool
		}{
			"prod-cp-0-g2": {phase: machine.Joining, wasOn: true}, "prod-general-5-g1": {phase: machine.Leaving, wasOn: true},
			"prod-cp-3-g1": {phase: machine.Joined, fenced: true}, "prod-general-6-g1": {phase: machine.Leaving},
			"prod-general-7-g1": {phase: machine.Left}, "prod-general-8-g1": {phase: machine.Joining, wasOn: true},
		} {
			s.add("prod", name)
			vm := s.vm(name)
			vm.Status.Phase, vm.Status.Fenced, vm.PoweredOn = c.phase, c.fenced, c.wasOn
		}
		plan, err := s.stack().PlanStop(t.Context())
		must.Succeed(t, err)
		must.Fail(t, errors.New(plan.Text()), "An update has left these machines unfinished", "prod-general-8-g1")
		// The second stop finds them all off.
		must.Succeed(t, errors.Join(s.stop(t.Context()), s.stop(t.Context()), s.start(t.Context())))
		s.want(false, 8, 0)
		if !s.vm("prod-cp-0-g2").PoweredOn || !s.vm("prod-general-5-g1").PoweredOn {
			t.Error("a machine that the cluster may count on stays off")
		}
	})
}

func TestAFencedStateChangesNoPower(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		s.vm(worker).Ownership.Owner = "2026-01-01T00:00:00Z a"
		must.Fail(t, s.stop(t.Context()), "no longer manages the cluster")
		must.Fail(t, s.start(t.Context()), "no longer manages the cluster")
		s.want(false, 6, 0)
	})
}

func TestThePlanOfAStop(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		stack := s.stack()
		stack.Clusters[0].Settings.Backups = &spec.Backups{}
		s.add("other", "other-general-0-g1")
		plan, err := stack.PlanStop(t.Context())
		must.Succeed(t, err)
		want := `In this order, Slipway will:
  1. back up prod
  2. shut down the workers: prod-general-0-g1, prod-general-3-g1
  3. shut down the control planes: prod-cp-0-g1, prod-cp-1-g1, prod-cp-2-g1
  4. shut down the balancers: prod-lb-0-g1
The certificates of prod may begin to expire on 2000-07-01 12:00 UTC. After that, ` + "`slipway start` must be followed by `slipway up`" + `, which renews them.
These nodes keep running, and lose their control plane; if they are another stack's, stop that first: other-general-0-g1.
`
		if plan.Text() != want {
			t.Errorf("got\n%s", plan.Text())
		}

		s.vm(worker).Status.KubeletExpiry = time.Now().Add(-time.Hour)
		plan, err = stack.PlanStop(t.Context())
		must.Succeed(t, err)
		must.Fail(t, errors.New(plan.Text()), "may begin to expire on 2000-02-06")

		// A stop that was killed at the balancers has its backup, and no API.
		s.vms = s.vms[:len(s.vms)-1]
		must.Succeed(t, s.stop(t.Context()))
		s.vm("prod-lb-0-g1").PoweredOn = true
		plan, err = stack.PlanStop(t.Context())
		if err != nil || len(plan.Backups) > 0 || len(plan.Steps) != 1 {
			t.Errorf("got %+v and %v", plan, err)
		}
	})
}

func TestAStackThatIsScaledToZeroHoldsUpNoStop(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		stack := s.stack("vision")
		stack.Clusters = stack.Clusters[:1]
		settings := spec.Cluster{
			ControlPlane: spec.ControlPlane{External: &spec.External{}},
			WorkerPools:  map[string]spec.WorkerPool{"gpu": {Autoscale: &spec.Autoscale{Max: 3}}},
		}
		stack.Clusters[0].Settings = settings.WithSlots(map[string][]int{"gpu": {1}})
		must.Fail(t, stack.Stop(t.Context(), power.ShutdownTimeout), "shows none of the stack's VMs")

		stack.Clusters[0].Settings = settings.AtMin()
		plan, err := stack.PlanStop(t.Context())
		if err != nil || !strings.Contains(plan.Text(), "vision has no VM to mark") {
			t.Errorf("got %q, and %v", plan.Text(), err)
		}
		must.Succeed(t, stack.Stop(t.Context(), power.ShutdownTimeout))
		must.Succeed(t, stack.Start(t.Context(), power.StartTimeout))
	})
}

func TestAStopThatReachesNoVMFails(t *testing.T) {
	onSite(t, func(t *testing.T, s *site) {
		for _, vm := range s.vms {
			vm.Disconnected = true
		}
		must.Fail(t, s.stop(t.Context()), "nothing was stopped")
	})
}
