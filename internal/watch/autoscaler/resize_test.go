package autoscaler

import (
	"math"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

// grown has prod-general-0-g2 and so on.
func grown(t *testing.T, size int32, most int) *site {
	s := newSite(t, autoscaled(general, 0, most))
	must.Succeed(t, s.increase(general, size))
	s.settle()
	return s
}

func TestAPoolGrowsFromZeroAndLosesANamedNode(t *testing.T) {
	s := newSite(t, autoscaled(general, 0, 3))
	s.wantGroup(general, "0:")
	must.Succeed(t, s.increase(general, 3))
	if len(s.woken) == 0 {
		t.Error("the watcher was not woken")
	}
	s.restart()
	s.wantGroup(general, "3: creating creating creating")
	s.settle()
	s.wantGroup(general, "3: running running running")

	for range 2 {
		must.Succeed(t, s.remove(general, "prod-general-1-g2"))
		s.wantGroup(general, "2: running deleting running")
	}
	s.settle()
	s.wantVMs("general-0 general-2")
	s.wantGroup(general, "2: running running")
	if s.kube.text != "" || len(s.kube.readmitted) > 0 {
		t.Errorf("the ConfigMap still has %s, and %v were readmitted", s.kube.text, s.kube.readmitted)
	}
}

func TestRequestsKeepToTheBounds(t *testing.T) {
	s := newSite(t, autoscaled(general, 1, 3))
	wantCode(t, s.remove(general, "prod-general-0-g1"), codes.FailedPrecondition, "minimum of 1")
	wantCode(t, s.increase(general, 0), codes.InvalidArgument)
	wantCode(t, s.decrease(general, 1), codes.InvalidArgument)
	wantCode(t, s.increase("cp", 1), codes.NotFound, "autoscale")
	must.Succeed(t, s.increase(general, math.MaxInt32))
	s.wantGroup(general, "3: running creating creating")
	wantCode(t, s.increase(general, 1), codes.FailedPrecondition, "maximum of 3")
	wantCode(t, s.remove(general, "prod-general-0-g1"), codes.FailedPrecondition, "minimum of 1")
}

func TestADecreaseTakesBackOnlyWhatIsOnOrder(t *testing.T) {
	s := grown(t, 2, 5)
	must.Succeed(t, s.increase(general, 3))
	must.Succeed(t, s.decrease(general, -1))
	s.wantGroup(general, "4: running running creating creating")
	must.Succeed(t, s.remove(general, s.instances(general)[2].GetId()))
	s.wantGroup(general, "3: running running creating")
	must.Succeed(t, s.decrease(general, math.MinInt32))
	wantCode(t, s.decrease(general, -1), codes.FailedPrecondition, "only when it is named")
	s.settle()
	s.wantVMs("general-0 general-1")
}

func TestANodeThatIsNamedGoesEvenIfThePoolGrowsMeanwhile(t *testing.T) {
	for _, most := range []int{2, 5} {
		s := grown(t, 2, most)
		must.Succeed(t, s.remove(general, "prod-general-0-g2"))
		must.Succeed(t, s.increase(general, 1))
		s.settle()
		s.wantGroup(general, "2: running running")
		if slices.ContainsFunc(s.VMs, func(vm machine.VM) bool { return vm.Name.String() == "prod-general-0-g2" }) {
			t.Errorf("with a max of %d the node has stayed", most)
		}
	}
}

func TestNodesAreDeletedSideBySide(t *testing.T) {
	s := grown(t, 10, 10)
	var calls errgroup.Group
	for _, vm := range s.VMs[1:] {
		calls.Go(func() error { return s.remove(general, vm.Name.String()) })
	}
	must.Succeed(t, calls.Wait())
	s.settle()
	s.wantVMs("general-0")
}

func TestEachFailureDomainIsAGroup(t *testing.T) {
	s := newSite(t, spectest.Racks, autoscaled(general, 1, 7), spectest.Pool("fixed", func(p *spec.WorkerPool) { p.Replicas = new(0) }))
	s.wantBounds("general/a 1..3, general/b 0..2, general/c 0..2")
	must.Succeed(t, s.increase("general/c", 5))
	s.settle()
	s.wantVMs("general-0 general-2 general-5")
	s.wantGroupOf(nodeOf("prod-general-5-g2"), "general/c")
	wantCode(t, s.remove("general/a", "prod-general-5-g2"), codes.NotFound)
}

func TestAnUnevenPoolIsOfferedNoMoreThanItsMax(t *testing.T) {
	s := newSite(t, spectest.Racks, autoscaled(general, 0, 9))
	must.Succeed(t, s.increase("general/a", 3))
	s.settle()
	s.Cluster = spectest.Cluster(t, spectest.Racks, autoscaled(general, 0, 4))
	s.wantBounds("general/a 0..2, general/b 0..1, general/c 0..0")
	must.Succeed(t, s.increase("general/b", 1))
	s.settle()
	s.wantVMs("general-0 general-1 general-3 general-6")
}

func TestANodeWithALocalVolumeIsRefusedInTheCall(t *testing.T) {
	s := grown(t, 2, 3)
	s.kube.volumes = []machine.Volume{{Name: "pv-1", User: "the claim shop/data", Nodes: []string{"prod-general-1-g2"}}}
	wantCode(t, s.remove(general, "prod-general-0-g2", "prod-general-1-g2"), codes.FailedPrecondition, "prod-general-1-g2", "shop/data")
	s.wantGroup(general, "2: running running")
	must.Succeed(t, s.remove(general, "prod-general-0-g2"))
}

func TestAWatcherThatCannotActTakesNoRequest(t *testing.T) {
	s := grown(t, 1, 3)
	must.Succeed(t, s.increase(general, 1))
	s.Refusal = "the cluster is stopped"
	wantCode(t, s.increase(general, 1), codes.FailedPrecondition, "the cluster is stopped")
	wantCode(t, s.remove(general, "prod-general-0-g2"), codes.FailedPrecondition, "the cluster is stopped")
	must.Succeed(t, s.decrease(general, -1))
	s.wantGroup(general, "1: running")
}
