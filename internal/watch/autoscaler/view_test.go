package autoscaler

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/internal/watch/autoscaler/externalgrpc"
)

func TestARollChangesNeitherTheSizeNorTheNumberOfNodes(t *testing.T) {
	const old, successor = "prod-general-0-g2", "prod-general-0-g3"
	s := grown(t, 1, 3)
	s.Plan.Generation, s.Plan.Pools[general][0].Name = 3, successor
	want := func(shown, hidden string) {
		t.Helper()
		s.wantGroup(general, "1: running")
		s.wantGroupOf(nodeOf(shown), general)
		s.wantGroupOf(nodeOf(hidden), "")
		wantCode(t, s.remove(general, shown), codes.FailedPrecondition, "replacing")
		wantCode(t, s.remove(general, hidden), codes.NotFound)
	}
	want(old, successor)
	s.addVM(successor, machine.Joining)
	want(old, successor)
	s.VMs[1].Status.Phase = machine.Joined
	want(successor, old)
}

func TestAMachineThatIsBeingRebuiltCannotBeGivenUp(t *testing.T) {
	s := grown(t, 2, 4)
	s.VMs = s.VMs[:1]
	must.Succeed(t, s.increase(general, 1))
	s.wantGroup(general, "3: running creating creating")
	instances := s.instances(general)
	wantCode(t, s.remove(general, instances[1].GetId()), codes.FailedPrecondition, "replacing prod-general-1-g2")
	must.Succeed(t, s.remove(general, instances[2].GetId()))
	s.wantGroup(general, "2: running creating")
}

func TestWhichNodesAreAGroups(t *testing.T) {
	s := grown(t, 1, 3)
	must.Succeed(t, s.increase(general, 1))
	s.wantGroupOf(nodeOf("prod-general-0-g2"), general)
	s.wantGroupOf(nodeOf(s.instances(general)[1].GetId()), general)
	// It has registered since the snapshot.
	s.wantGroupOf(nodeOf("prod-general-1-g3"), general)
	for _, name := range []string{"prod-cp-0-g3", "prod-other-0-g3", "prod-general-1-g1", "test-general-1-g3", "by-hand", ""} {
		s.wantGroupOf(nodeOf(name), "")
	}
	s.wantGroupOf(nil, "")
	for _, name := range []string{"prod-general-0-g2", "prod-general-1-g3"} {
		foreign := &externalgrpc.Node{Name: name, ProviderId: "vsphere://other", Labels: map[string]string{"slipway/cluster-id": "other"}}
		s.wantGroupOf(foreign, "")
		_, err := s.client.NodeGroupDeleteNodes(t.Context(), &externalgrpc.Deletion{Group: general, Nodes: []*externalgrpc.Node{foreign}})
		wantCode(t, err, codes.NotFound)
	}
}

func TestAHeldNodeIsKeptFromTheAutoscaler(t *testing.T) {
	const held = "prod-general-0-g2"
	s := grown(t, 2, 3)
	s.Nodes[held] = machine.Node{Held: true}
	s.wantGroupOf(nodeOf(held), "")
	s.wantGroup(general, "1: running")
	s.wantBounds("general 0..2")
	wantCode(t, s.remove(general, held), codes.FailedPrecondition, "hold")
	must.Succeed(t, s.increase(general, 1))
	s.settle()
	s.wantVMs("general-0 general-1 general-2")
}

func TestARoundIsSkippedWhileTheClusterCannotBeSeen(t *testing.T) {
	s := grown(t, 1, 3)
	s.kube.down = errors.New("connection refused")
	_, err := s.client.Refresh(t.Context(), &externalgrpc.Empty{})
	wantCode(t, err, codes.Unavailable, "connection refused")
	wantCode(t, s.increase(general, 1), codes.Unavailable, "connection refused")

	s.Kube = nil
	s.restart()
	_, err = s.client.NodeGroups(t.Context(), &externalgrpc.Empty{})
	wantCode(t, err, codes.Unavailable, "not seen the cluster")
}

func TestARequestThatTimesOutIsNotTakenForRecorded(t *testing.T) {
	s := grown(t, 1, 3)
	s.kube.down = context.DeadlineExceeded
	wantCode(t, s.increase(general, 1), codes.Unavailable, "deadline exceeded")
}

func TestSizesCountTheMachinesThatHaveServed(t *testing.T) {
	s := grown(t, 1, 4)
	must.Succeed(t, s.increase(general, 2))
	s.plan(s.pending())
	sizes, err := Sizes(t.Context(), s.Snapshot, time.Now())
	must.Succeed(t, err)
	if !slices.Equal(sizes, []Size{{Pool: general, Max: 4, Size: 1, Target: 3}}) {
		t.Errorf("got %+v", sizes)
	}
}
