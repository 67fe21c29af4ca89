package kube

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/kubevip"
	"github.com/slipway/slipway/internal/testutil/must"
)

// election runs the library with which kube-vip elects the holder of its address, on a test's clock.
type election struct {
	client *Client
	sync.Mutex
	began, ended map[string]time.Time
	// stalledUntil is when etcd answers again.
	stalledUntil time.Time
}

func newElection() *election {
	c, api := newClient()
	version := 0
	// The fake API server would take a write that is based on an old read.
	api.PrependReactor("update", "leases", func(action clienttesting.Action) (bool, runtime.Object, error) {
		lease := action.(clienttesting.UpdateAction).GetObject().(*coordinationv1.Lease)
		if version > 0 && lease.ResourceVersion != strconv.Itoa(version) {
			return true, nil, apierrors.NewConflict(action.GetResource().GroupResource(), lease.Name, errors.New("it has changed"))
		}
		version++
		lease.ResourceVersion = strconv.Itoa(version)
		return true, lease, api.Tracker().Update(action.GetResource(), lease, lease.Namespace)
	})
	return &election{client: c, began: map[string]time.Time{}, ended: map[string]time.Time{}}
}

// stallingLock loses the writes that meet a stall, as etcd does if it changes its leader.
type stallingLock struct {
	*resourcelock.LeaseLock
	election *election
}

func (l stallingLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	const etcdRequestTimeout = 7 * time.Second
	l.election.Lock()
	stalled := time.Now().Before(l.election.stalledUntil)
	l.election.Unlock()
	if stalled {
		return errors.Join(wait.Pause(ctx, etcdRequestTimeout), errors.New("request timed out"))
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return l.LeaseLock.Update(ctx, record)
}

// run starts a node's kube-vip, and lets it settle.
func (e *election) run(t *testing.T, node string, timing spec.Lease) {
	note := func(times map[string]time.Time) {
		e.Lock()
		defer e.Unlock()
		times[node] = time.Now()
	}
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: stallingLock{&resourcelock.LeaseLock{
			LeaseMeta: inSystem(kubevip.Lease), Client: e.client.api.CoordinationV1(), LockConfig: resourcelock.ResourceLockConfig{Identity: node},
		}, e},
		LeaseDuration: timing.Duration, RenewDeadline: timing.RenewDeadline, RetryPeriod: timing.RetryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) { note(e.began) },
			OnStoppedLeading: func() { note(e.ended) },
		},
	})
	must.Succeed(t, err)
	go elector.Run(t.Context())
	time.Sleep(4300 * time.Millisecond)
}

func TestTheDefaultLeaseRidesOutAStallOfEtcd(t *testing.T) {
	for timing, rides := range map[spec.Lease]bool{(spec.Endpoint{}).Lease(): true, spec.LeaseOf(3 * time.Second): false} {
		synctest.Test(t, func(t *testing.T) {
			e := newElection()
			e.run(t, nodeName, timing)
			e.Lock()
			e.stalledUntil = time.Now().Add(5 * time.Second)
			e.Unlock()
			time.Sleep(time.Minute)
			e.Lock()
			defer e.Unlock()
			if kept := !e.began[nodeName].IsZero() && e.ended[nodeName].IsZero(); kept != rides {
				t.Errorf("with %+v, the address stayed: %t", timing, kept)
			}
		})
	}
}

func TestAHandoverLeavesNoGapAndLittleOverlap(t *testing.T) {
	leaderCandidate := spec.Endpoint{}.Lease()
	for _, holder := range []spec.Lease{spec.LeaseOf(3 * time.Second), leaderCandidate, spec.LeaseOf(time.Minute)} {
		synctest.Test(t, func(t *testing.T) {
			e := newElection()
			e.run(t, nodeName, holder)
			e.run(t, "third", leaderCandidate)
			e.run(t, "heir", leaderCandidate)
			start := time.Now()
			must.Succeed(t, e.client.passLease(t.Context(), kubevip.Lease, nodeName, "heir"))
			e.Lock()
			defer e.Unlock()
			if e.ended[nodeName].IsZero() || e.began["heir"].IsZero() || !e.began["third"].IsZero() || time.Since(start) > holder.Duration {
				t.Fatalf("with %+v, after %s: began %v, ended %v", holder, time.Since(start), e.began, e.ended)
			}
			if overlap := e.ended[nodeName].Sub(e.began["heir"]); overlap < -200*time.Millisecond || overlap > 3*holder.RetryPeriod {
				t.Errorf("with %+v, both had the address for %s", holder, overlap)
			}
		})
	}
}

func TestAHandoverThatWasKilledIsFinishedByTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, timing := newElection(), spec.Endpoint{}.Lease()
		e.run(t, nodeName, timing)
		e.run(t, "heir", timing)
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		must.Fail(t, e.client.passLease(ctx, kubevip.Lease, nodeName, "heir"), "deadline")
		must.Succeed(t, e.client.passLease(t.Context(), kubevip.Lease, nodeName, "heir"))
		e.Lock()
		defer e.Unlock()
		if e.began["heir"].IsZero() || e.ended[nodeName].IsZero() {
			t.Errorf("began %v, ended %v", e.began, e.ended)
		}
	})
}
