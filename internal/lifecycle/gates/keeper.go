package gates

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

const (
	pollInterval = 2 * time.Second
	// apiPatience is how long the API may fail before a wait does.
	apiPatience = 2 * time.Minute
	// recordLock is a name that no pool has.
	recordLock = ""
)

// Keeper has the gates of one update. Its methods may run concurrently.
type Keeper struct {
	Cluster   Cluster
	Settings  spec.Gates
	ClusterID string
	// Shapes is a digest of the settings that roll. When it differs from a drain's, that drain's change may be being taken back.
	Shapes string
	// Restoring says that the cluster comes from a backup, so that its workloads may be short for other reasons.
	Restoring bool
	// Unwanted tells whether the user has asked for a node to go, by its name or by a scale-in.
	Unwanted func(node string) bool
	Progress func(ctx context.Context, message string)

	// draining has the names of the nodes that this update is draining, and locks has semaphores by name.
	draining, locks sync.Map
}

// Successor says what takes the place of a node that goes.
type Successor string

// The successors.
const (
	SuccessorServes Successor = "serves"
	SuccessorToCome Successor = "toCome"
	NoSuccessor     Successor = "none"
)

// Departure is a machine that is about to be drained.
type Departure struct {
	// VM has only its name if it is gone.
	VM     machine.VM
	Exists bool
	// Broken marks a control plane whose etcd member does not serve. Like any dead node, it waits only for a hold.
	Broken    bool
	Successor Successor
}

// Joined notes that a node serves. If its predecessor was deleted first, the time to settle begins now.
func (k *Keeper) Joined(ctx context.Context, name machine.Name) error {
	if !k.keepsRecord() {
		return nil
	}
	err := k.editPatiently(ctx, func(r *record) (changed bool) {
		for i := range r.Drains {
			d := &r.Drains[i]
			drained, _ := machine.ParseName(name.Cluster, d.Node)
			if d.ClusterID == k.ClusterID && d.Successor == SuccessorToCome && name.Succeeds(drained) {
				r.touch(d)
				d.Successor, r.Replaced, changed = SuccessorServes, d.At, true
			}
		}
		return changed
	})
	if err != nil {
		return fmt.Errorf("recording for the gates that %s serves: %w", name, err)
	}
	return nil
}

// oneAtATime holds with conditions too, since nodes that went side by side would all have seen them hold.
func (k *Keeper) oneAtATime() bool {
	return k.Settings.SettleTime() > 0 || len(k.Settings.Conditions) > 0
}

func (k *Keeper) keepsRecord() bool { return k.oneAtATime() || !k.Settings.SkipWorkloadCheck }

// blameFor outlasts the next node's wait, so that a workload which stays short fails the update.
func (k *Keeper) blameFor() time.Duration {
	return recent + k.Settings.SettleTime().Std() + k.Settings.Deadline().Std()
}

// isDraining tells whether this update is at work on a drain.
func (k *Keeper) isDraining(d drain) bool {
	_, found := k.draining.Load(d.Node)
	return found
}

// isUnderWay counts other stacks' drains too. The stack's lock shows that an earlier update of this one has ended.
func (k *Keeper) isUnderWay(d drain) bool {
	return !d.Gone && (k.isDraining(d) || d.ClusterID != k.ClusterID && time.Since(d.At) < abandonedAfter)
}

func (k *Keeper) acquire(ctx context.Context, name string) (release func(), err error) {
	stored, _ := k.locks.LoadOrStore(name, semaphore.NewWeighted(1))
	lock := stored.(*semaphore.Weighted)
	if err := lock.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	return func() { lock.Release(1) }, nil
}
