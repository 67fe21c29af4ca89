package lifecycle_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/internal/plan/machine"
)

func (e *engine) balancerNames() (names []string) {
	for _, vm := range e.vms {
		if e.isBalancer(vm) {
			names = append(names, vm.name)
		}
	}
	return slices.Sorted(slices.Values(names))
}

func TestOnlyAControlPlaneThatGrowsReplacesTheBalancers(t *testing.T) {
	scenarioOf(t, withHAProxy, func(e *engine) {
		before := e.balancerNames()
		for range 3 {
			e.cluster.ControlPlane.CPUs++
			e.mustConverge()
		}
		if after := e.balancerNames(); !slices.Equal(after, before) {
			e.violate("rolls turned the balancers %v into %v", before, after)
		}
		e.cluster.ControlPlane.Replicas, e.blockMoves = new(5), true
		e.notePeaks()
		e.mustConverge()
		if e.vm(before[0]) != nil || e.vm(before[1]) != nil {
			e.violate("a balancer stays that knows only three control planes")
		}
	})
}

func TestOneUpdateMendsBothBalancersAndANodeLostWithThem(t *testing.T) {
	scenarioOf(t, withHAProxy, func(e *engine) {
		e.loseBalancers()
		e.remove(e.vm("m-cp-1-g1"))
		e.mustConverge()
	})
}

func TestARollConvergesBehindEachEndpointWhereverItIsKilled(t *testing.T) {
	for kind := withBalancerAPI; kind < kinds; kind++ {
		for fuse, finished := 1, false; !finished && !t.Failed(); fuse += 3 {
			scenarioOf(t, kind, func(e *engine) {
				e.cluster.Image.Template = "other"
				finished = e.up(fuse) == nil
				e.mustConverge()
			})
		}
	}
}

func TestABalancerThatHasMovedIsRefusedBeforeAnyNodeLeaves(t *testing.T) {
	scenarioOf(t, withBalancerAPI, func(e *engine) {
		e.apiAddress.PublicHost, e.cluster.Image.Template = "moved.example.test", "other"
		e.mustRefuse(e.up(0), "was built for outside.example.test")
		if len(e.nodes) != 5 || len(e.targets) != 5 {
			e.violate("the nodes are %v", e.nodeNames())
		}
	})
}

func TestANameThatTurnsOutToBeTakenIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newEngine(t, 1, withExternalControlPlane)
		e.host(true)
		e.mustRefuse(e.up(0), "somebody else's node")
		e.mustConverge()
	})
}

func TestAnExternalControlPlaneIsWaitedForUntilItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, start := newEngine(t, 1, withExternalControlPlane), time.Now()
		e.awayUntil = start.Add(time.Hour)
		e.mustRefuse(e.up(0), "raise controlPlane.external.timeout")
		if waited := time.Since(start); waited != time.Minute {
			e.violate("waited %s", waited)
		}
	})
}

func TestAKubeconfigMayRenewItsAuthorityButNotLeadElsewhere(t *testing.T) {
	scenarioOf(t, withExternalControlPlane, func(e *engine) {
		e.apiAddress.Authority = "renewed"
		e.mustConverge()
		e.nodes = map[string]*simNode{}
		e.mustRefuse(e.up(0), "leads to another cluster")
	})
}

// Its owner label may have been taken off, and its pods are still ours to move.
func TestANodeWithOurVMIsDrainedWhateverItsLabelSays(t *testing.T) {
	scenarioOf(t, withExternalControlPlane, func(e *engine) {
		for _, node := range e.nodes {
			node.Foreign = true
		}
		e.cluster.Image.Template = "other"
		e.mustConverge()
	})
}

func TestADestroyRemovesTheNodesOfVMsThatAreAllGone(t *testing.T) {
	scenarioOf(t, withExternalControlPlane, func(e *engine) {
		for _, vm := range slices.Clone(e.vms) {
			e.remove(vm)
		}
		if err := e.vacate(0); err != nil || len(e.nodes) > 0 {
			e.violate("got %v and the nodes %v", err, e.nodeNames())
		}
	})
}

func TestABalancerThatIsOffDoesNotTakeAWorkingOnesPlace(t *testing.T) {
	reached := false
	for fuse := 1; !reached && fuse < 200; fuse++ {
		scenarioOf(t, withHAProxy, func(e *engine) {
			e.cluster.Replace = []string{"m-lb-0-g1"}
			e.pullPlug(e.vm("m-lb-1-g1"))
			killed, successor := e.up(fuse) != nil, e.vm("m-lb-0-g2")
			reached = killed && successor != nil && successor.Status.Phase == machine.Joined
			if reached {
				e.pullPlug(successor)
				e.mustRefuse(e.up(0), "m-lb-0-g2 is powered off")
			}
		})
	}
	if !reached {
		t.Error("no kill fell between the successor's start and the retirement")
	}
}

func TestAControlPlaneThatJoinedUnrecordedTakesTheEndpointOver(t *testing.T) {
	scenarioOf(t, withBalancerAPI, func(e *engine) {
		vm := e.vm("m-cp-1-g1")
		vm.Status.Phase = machine.Joining
		e.forgetNode(vm)
		delete(e.targets, vm.target())
		e.remove(e.vm("m-cp-0-g1"))
		e.cluster.ControlPlane.Replicas = new(1)
		e.pass(time.Second)
		e.mustConverge()
	})
}
