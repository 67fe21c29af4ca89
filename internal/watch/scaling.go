package watch

import (
	"context"
	"time"

	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/watch/autoscaler"
)

// Snapshot is for the autoscaler's server. There is none before the first look that sees both the VMs and the Nodes.
func (w *Watcher) Snapshot() (autoscaler.Snapshot, bool) {
	if snapshot := w.snapshot.Load(); snapshot != nil {
		return *snapshot, true
	}
	return autoscaler.Snapshot{}, false
}

// publishSnapshot keeps the last one through an outage, since the autoscaler would take the machines for gone.
func (w *Watcher) publishSnapshot() {
	snapshot, found := w.Snapshot()
	if w.seen.VMsKnown && w.seen.Nodes != nil {
		applied := w.seen.Applied
		snapshot = autoscaler.Snapshot{Cluster: applied.Cluster, Plan: applied.Plan, ClusterID: applied.ClusterID, VMs: w.seen.VMs, Nodes: w.seen.Nodes}
	} else if !found {
		return
	}
	snapshot.Kube, snapshot.Refusal = w.stack.Autoscaler(), w.refusalToScale()
	w.snapshot.Store(&snapshot)
}

func (w *Watcher) refusalToScale() string {
	switch o := &w.seen; {
	case machine.CheckOwner(o.VMs, o.Applied.Owner) != nil:
		return "the watcher's state no longer manages this cluster"
	case machine.IsStopped(o.VMs):
		return "the cluster is stopped"
	case o.Applied.Unfinished && !o.Applied.ByRepair:
		return "the stack's last update is running or has not finished"
	case o.Applied.OwnProgram:
		return "the stack has a program of its own, which the watcher does not run"
	case w.cannotRead(Backend):
		return "the stack's state cannot be read"
	case !o.VMsKnown:
		return "vCenter does not answer"
	case o.Nodes == nil:
		return "the API does not answer the watcher"
	}
	return ""
}

// lookAtAutoscaler clears requests only while the plan that they are judged by is the current one.
func (w *Watcher) lookAtAutoscaler(ctx context.Context, fresh bool) {
	w.seen.Scale = nil
	snapshot, found := w.Snapshot()
	// A pool that has just lost autoscale may have a request left, whose node must take pods again.
	if !found || !fresh && !w.seen.autoscaled && !w.cannotRead(Requests) {
		return
	}
	if snapshot.Refusal != "" {
		// A failure during an outage is no fault of the request.
		w.failedScale = nil
		return
	}
	asking, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	err := w.noteGroups(asking, snapshot)
	if failed := w.failedScale; err == nil && fresh && failed != nil {
		w.failedScale = nil
		err = autoscaler.Fail(asking, snapshot, failed.action.Scale, failed.err, time.Now())
	}
	if err == nil && !w.outdated && !w.changing() {
		w.seen.Scale, err = autoscaler.Pending(asking, snapshot, time.Now())
	}
	w.noteSource(ctx, Requests, err)
}

func (w *Watcher) noteGroups(ctx context.Context, snapshot autoscaler.Snapshot) error {
	sizes, err := autoscaler.Sizes(ctx, snapshot, time.Now())
	if err != nil {
		return err
	}
	w.current.Groups = nil
	for _, size := range sizes {
		w.current.Groups = append(w.current.Groups, Group(size))
	}
	return nil
}
