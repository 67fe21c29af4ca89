package lifecycle_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/plan/workload"
)

// A StatefulSet with no disruption budget, whose replicas take a while to catch up wherever they start.

var (
	replicaAwaited = newEvent("a drain waited for a replica to catch up")
	holdKept       = newEvent("a held node stopped an update")
)

const catchUpTime = 12 * time.Second

var database = workload.Ref{Kind: workload.StatefulSet, Namespace: "default", Name: "db", UID: "db"}

type simReplica struct {
	name string
	// node is empty until the pod is scheduled, and since is when it was created or scheduled.
	node  string
	uid   int
	since time.Time
	// moved says that an eviction has put it straight on this node.
	moved bool
}

func (w *world) deployDatabase() {
	for i := range 3 {
		w.replicas = append(w.replicas, &simReplica{name: fmt.Sprint("db-", i), since: time.Now()})
	}
}

func (w *world) isCatchingUp(r *simReplica) bool {
	return w.ready(r.node) && time.Since(r.since) < catchUpTime
}
func (w *world) isAvailable(r *simReplica) bool { return w.ready(r.node) && !w.isCatchingUp(r) }

// schedule also replaces the pods whose Nodes are gone.
func (w *world) schedule() {
	for _, r := range w.replicas {
		if r.node != "" && w.nodes[r.node] == nil {
			r.node, r.uid, r.since, r.moved = "", r.uid+1, time.Now(), false
		}
		if r.node != "" {
			continue
		}
		fit := slices.DeleteFunc(slices.Clone(w.vms), func(vm *simVM) bool {
			return vm.Name.IsControlPlane() || !w.ready(vm.name) || w.nodes[vm.name].cordoned
		})
		if len(fit) > 0 {
			r.node, r.since = fit[w.random.IntN(len(fit))].name, time.Now()
		}
	}
}

// evict holds the default gate's promise: no replica goes down while one that was evicted is still catching up.
func (w *world) evict(r *simReplica) {
	for _, other := range w.replicas {
		if w.isAvailable(r) && other.moved && w.isCatchingUp(other) && !w.vacating {
			w.violate("%s is evicted from %s while %s catches up on %s", r.name, r.node, other.name, other.node)
		}
	}
	wasAvailable := w.isAvailable(r)
	r.node, r.uid, r.since = "", r.uid+1, time.Now()
	w.schedule()
	r.moved = wasAvailable && r.node != ""
	w.logf("%s moves to %q", r.name, r.node)
}

func (w *world) evictAll(node string) {
	for _, r := range w.replicas {
		if r.node == node {
			w.evict(r)
		}
	}
}

func (w *world) describeDatabase() workload.Workload {
	db := workload.Workload{Ref: database, Replicas: len(w.replicas)}
	for _, r := range w.replicas {
		pod := workload.Pod{Name: r.name, UID: fmt.Sprint(r.name, "/", r.uid), Node: r.node, Since: r.since, Unschedulable: r.node == ""}
		if w.isAvailable(r) {
			pod.Ready, pod.Since = true, r.since.Add(catchUpTime)
			db.Available++
		}
		db.Pods = append(db.Pods, pod)
	}
	return db
}

func (w *world) WorkloadsOn(_ context.Context, node string) (workloads []workload.Workload, err error) {
	err = w.change(func() {
		if slices.ContainsFunc(w.replicas, func(r *simReplica) bool { return r.node == node }) {
			workloads = append(workloads, w.describeDatabase())
		}
	})
	return workloads, err
}

func (w *world) Workload(context.Context, workload.Ref) (db workload.Workload, err error) {
	err = w.change(func() {
		db = w.describeDatabase()
		w.happened(replicaAwaited, slices.ContainsFunc(w.replicas, func(r *simReplica) bool { return r.moved && w.isCatchingUp(r) }))
	})
	return db, err
}

func (w *world) EvictPod(_ context.Context, _, name string) (refused bool, err error) {
	return false, w.change(func() {
		w.evict(w.replicas[slices.IndexFunc(w.replicas, func(r *simReplica) bool { return r.name == name })])
	})
}
