package gates

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/workload"
)

// maxRecorded keeps the record well within a ConfigMap's megabyte.
const maxRecorded = 2000

// nodeCondition says which gates apply to a node.
type nodeCondition int

const (
	// outside has never joined and runs no pods, or has no Node of its own. Its drain is not recorded.
	outside nodeCondition = iota
	// dead passes every gate but a hold.
	dead
	serving
)

// checkNode fails while the node is held. A hold protects nothing once the VM is gone, or was drained and powered off.
func (w *waiter) checkNode(ctx context.Context) (nodeCondition, error) {
	node, found, err := w.Cluster.Node(ctx, w.node)
	if err != nil || !found || node.IsForeignTo(w.VM) {
		return outside, err
	}
	if !w.Exists || w.VM.Status.Phase == machine.Leaving && !w.VM.PoweredOn {
		return dead, nil
	}
	if node.Held {
		return outside, &closed{
			waitsFor: fmt.Sprintf("its hold to be lifted (%s=%.200q)", machine.HoldAnnotation, node.HoldReason),
			remedy:   fmt.Sprintf("once it may go, run `kubectl annotate node %s %s-`, and then the update again", w.node, machine.HoldAnnotation),
			deadline: startOnce(&w.heldSince).Add(w.Settings.Deadline().Std()),
		}
	}
	w.heldSince = time.Time{}
	switch runs := node.Ready && w.VM.PoweredOn; {
	// A worker that joined after its update was killed has taken pods like any other.
	case !w.VM.HasJoined() && (!runs || w.VM.Name.IsControlPlane()):
		return outside, nil
	case !runs || w.Broken:
		return dead, nil
	}
	return serving, nil
}

// lazyWorkloads returns those on the waiting node. Most polls can do without.
type lazyWorkloads func() ([]workload.Workload, error)

func (w *waiter) workloadsOnce(ctx context.Context) lazyWorkloads {
	return sync.OnceValues(func() ([]workload.Workload, error) {
		if w.Settings.SkipWorkloadCheck {
			return nil, nil
		}
		return w.Cluster.WorkloadsOn(ctx, w.node)
	})
}

// check fails with the first gate that is closed. It takes the workloads that have recovered out of the record.
func (w *waiter) check(ctx context.Context, r *record, onNode lazyWorkloads) error {
	// A drain that was killed has passed the gates, and may be the reason why they are now closed.
	own := r.find(w.node)
	if w.VM.Status.Phase == machine.Leaving && own != nil && own.At.Equal(r.Changed) && time.Since(own.At) < recent {
		return nil
	}
	if err := w.checkDrainsUnderWay(r, onNode); err != nil {
		return err
	}
	if settled := w.settledAt(r); time.Now().Before(settled) && !w.hasFailed() {
		return &closed{waitsFor: fmt.Sprintf("the cluster to settle, until %s (gates.settle is %s)",
			settled.UTC().Format("15:04:05 MST"), w.Settings.SettleTime())}
	}
	for i := range r.Drains {
		if err := w.checkEvicted(ctx, r, &r.Drains[i]); err != nil {
			return err
		}
	}
	if w.hasFailed() {
		return nil
	}
	for i, condition := range w.Settings.Conditions {
		if err := w.Cluster.CheckCondition(ctx, condition); err != nil {
			return &closed{
				waitsFor: fmt.Sprintf("gates.conditions[%d] to hold: %v", i, err),
				remedy: "put that right or raise gates.timeout, and run the update again; if only this update can make it hold, " +
					"as when its add-ons bring the objects or it takes a change back, leave the condition out until it has finished",
				deadline: w.deadline(r),
			}
		}
	}
	return nil
}

// hasFailed marks a new node that has proved broken, and may be why a gate is closed. It waits only where its drain would take
// down another replica.
func (w *waiter) hasFailed() bool { return w.VM.Status.Phase == machine.Failed }

func (w *waiter) settledAt(r *record) time.Time {
	if !w.oneAtATime() {
		return time.Time{}
	}
	return r.Replaced.Add(w.Settings.SettleTime().Std())
}

// deadline moves on whenever another drain does. So the last of a long scale-in does not time out, and those that wait for the
// same thing fail together.
func (w *waiter) deadline(r *record) time.Time {
	starts := []time.Time{startOnce(&w.since), r.Changed, w.settledAt(r)}
	return slices.MaxFunc(starts, time.Time.Compare).Add(w.Settings.Deadline().Std())
}

// checkDrainsUnderWay lets nodes be drained side by side, as long as no workload loses too many pods by that.
func (w *waiter) checkDrainsUnderWay(r *record, onNode lazyWorkloads) error {
	others := slices.DeleteFunc(slices.Clone(r.Drains), func(d drain) bool { return d.Node == w.node || !w.isUnderWay(d) })
	if len(others) == 0 {
		return nil
	}
	recorded, taken, takenBy := 0, map[workload.Ref]int{}, map[workload.Ref]drain{}
	for _, d := range others {
		recorded += len(d.Workloads)
		for _, e := range d.Workloads {
			taken[e.Ref] += e.Pods
			takenBy[e.Ref] = d
		}
	}
	if w.oneAtATime() || recorded > maxRecorded {
		return w.behind(r, others[0], "")
	}
	workloads, err := onNode()
	if err != nil {
		return err
	}
	for _, shared := range workloads {
		if taken[shared.Ref] > 0 && losesTooMany(shared, taken[shared.Ref], w.node) {
			return w.behind(r, takenBy[shared.Ref], ", which also has pods of "+shared.String())
		}
	}
	return nil
}

func (w *waiter) behind(r *record, other drain, reason string) *closed {
	gate := &closed{waitsFor: "the drain of " + other.Node + reason, remedy: "run the update again when the other stack's has ended"}
	// This update's own drains have their deadlines.
	if !w.isDraining(other) {
		gate.deadline = w.deadline(r)
	}
	return gate
}

// checkEvicted fails while a workload has not recovered from an earlier drain.
func (w *waiter) checkEvicted(ctx context.Context, r *record, d *drain) error {
	if w.Settings.SkipWorkloadCheck || w.isUnderWay(*d) {
		return nil
	}
	var still []evicted
	for _, e := range d.Workloads {
		key := eviction{d.Node, e.UID}
		if w.recovered[key] {
			continue
		}
		now, err := w.Cluster.Workload(ctx, e.Ref)
		if err != nil {
			return err
		}
		short := w.shortfallOf(*d, e, now)
		if short.pods == 0 {
			w.recovered[key] = true
			continue
		}
		if short.stopsEveryNode() && !w.hasFailed() || losesTooMany(now, short.pods, w.node) {
			return short.gate(*d, w.deadline(r))
		}
		still = append(still, e)
	}
	d.Workloads = still
	return nil
}
