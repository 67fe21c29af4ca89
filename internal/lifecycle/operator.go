// Package lifecycle does what lies between "a VM exists" and "a node serves", and the way back. Every step
// reads the live state first, so it can be killed at any point and run again.
package lifecycle

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/lifecycle/gates"
	"github.com/slipway/slipway/internal/plan/machine"
)

// settleTimeout is how long etcd gets to become stable, and how long cleaning up after a failure may take.
const settleTimeout = 2 * time.Minute

// Operator works on one cluster. Its methods may run concurrently.
type Operator struct {
	Cluster spec.Cluster
	// Identity has only the certificate of the Kubernetes authority if the control plane is external.
	Identity   pki.Identity
	APIAddress machine.APIAddress
	ClusterVMs ClusterVMs
	API        API
	// Etcd is nil if the control plane is external.
	Etcd Etcd
	// Channel reaches the machines whose VM HasChannel.
	Channel Channel
	// Balancer is nil unless the endpoint's members are set through an API.
	Balancer balancer.Balancer
	// Listen is for a restore, whose guest downloads the snapshot from this machine. It may be nil.
	Listen Listener
	// Progress is told what the operation that owns the context is waiting for.
	Progress func(ctx context.Context, message string)

	mu        sync.Mutex
	poolLocks map[string]*semaphore.Weighted
	dnsMu     sync.Mutex

	keeperOnce sync.Once
	keeper     *gates.Keeper

	// These caches keep the work for one node from growing with the size of the cluster.
	cachedNodeNames atomic.Pointer[[]machine.Name]
	slotsFilledAt   atomic.Pointer[time.Time]
}

// lockPool limits how many of a pool's machines change at once: one for the control plane, and maxSurge plus
// maxUnavailable for workers. Dependencies between resources cannot do that, since the engine runs deletions
// concurrently. The wait is bounded, because every holder has deadlines.
func (o *Operator) lockPool(ctx context.Context, poolName string) (release func(), err error) {
	o.mu.Lock()
	if o.poolLocks == nil {
		o.poolLocks = map[string]*semaphore.Weighted{}
	}
	poolLocks := o.poolLocks[poolName]
	if poolLocks == nil {
		// A pool that has been removed has no settings any more.
		pool, _ := o.Cluster.Pool(poolName)
		poolLocks = semaphore.NewWeighted(int64(max(1, pool.MaxSurge+pool.MaxUnavailable)))
		o.poolLocks[poolName] = poolLocks
	}
	o.mu.Unlock()

	if !poolLocks.TryAcquire(1) {
		o.Progress(ctx, "waiting for its turn")
		if err := poolLocks.Acquire(ctx, 1); err != nil {
			return nil, err
		}
	}
	return func() { poolLocks.Release(1) }, nil
}

// cleanupContext returns a context that outlives the operation's own.
func cleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), settleTimeout)
}
