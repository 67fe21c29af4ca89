package gates

import (
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/plan/workload"
)

const (
	// startupTime is how long a pod is taken to be starting, and not broken.
	startupTime = 5 * time.Minute
	// operatorLag is how long an operator gets to make another pod. Some never do, and none says how many it wants.
	operatorLag = 30 * time.Second
	// schedulerLag outlasts the scheduler's longest backoff.
	schedulerLag = 15 * time.Second
)

// shortfall is what a workload still lacks of what it had before a drain.
type shortfall struct {
	workload.Ref
	// pods is 0 if there is nothing to wait for.
	pods, wanted int
	// problem says what is wrong with one of them.
	problem string
	// awaitsSuccessor and stranded say that they fit no node: until the drained one's successor has come, or at all.
	awaitsSuccessor, stranded bool
	// onUnwanted says that they are all on nodes that the user has asked to go.
	onUnwanted bool
}

func (s shortfall) hasNowhereToGo() bool { return s.awaitsSuccessor || s.stranded }

func (s shortfall) needsUpdate() bool { return s.hasNowhereToGo() || s.onUnwanted }

// shortfallOf compares a workload with what a drain has recorded of it.
func (k *Keeper) shortfallOf(d drain, e evicted, now workload.Workload) shortfall {
	wanted := min(e.Wanted, now.Replicas)
	if e.Custom && time.Since(d.At) < min(operatorLag, k.grace()) {
		wanted = e.Wanted
	}
	// A pod that tolerates the cordon may have come back, and still looks Ready for a while after its node has gone.
	missing := slices.DeleteFunc(slices.Clone(now.Pods), func(p workload.Pod) bool { return p.Ready && (!d.Gone || p.Node != d.Node) })
	ready := len(now.Pods) - len(missing)
	available := min(now.Available, ready)
	if available >= wanted || time.Since(d.At) >= k.grace() && !k.isToBlame(d, e, missing) {
		return shortfall{}
	}
	short := shortfall{Ref: e.Ref, pods: wanted - available, wanted: wanted}
	if len(missing) == 0 {
		return short
	}
	short.problem = ": the pod " + missing[0].Name + " " + missing[0].Problem
	if missing[0].Ready {
		short.problem = ": the pod " + missing[0].Name + " is still listed on that node"
	}
	short.onUnwanted = all(missing, func(p workload.Pod) bool { return p.Node != "" && p.Node != d.Node && k.Unwanted(p.Node) })
	if available < ready || !all(missing, func(p workload.Pod) bool { return p.Unschedulable && time.Since(p.Since) >= schedulerLag }) {
		return short
	}
	if d.Successor == NoSuccessor {
		return shortfall{}
	}
	short.awaitsSuccessor = d.Successor == SuccessorToCome
	short.stranded = slices.ContainsFunc(missing, func(p workload.Pod) bool { return p.NoNodeMatches })
	return short
}

// grace is how long a workload is waited for if the drain is not to blame. It ends before any deadline.
func (k *Keeper) grace() time.Duration { return min(startupTime, k.Settings.Deadline().Std()/2) }

// isToBlame tells whether a workload that stays short must stop the roll. It need not if it was short before, or if the
// settings have changed since: the new ones may be the cure.
func (k *Keeper) isToBlame(d drain, e evicted, missing []workload.Pod) bool {
	if !e.Healthy || k.Restoring || d.ClusterID == k.ClusterID && d.Shapes != k.Shapes {
		return false
	}
	neverRecovered := slices.ContainsFunc(missing, func(p workload.Pod) bool { return p.Since.Before(d.At.Add(startupTime)) })
	return neverRecovered || time.Since(d.At) < k.blameFor()
}

func (s shortfall) gate(d drain, deadline time.Time) *closed {
	remedy := "put that right, take the change back or raise gates.timeout"
	switch {
	case s.awaitsSuccessor:
		remedy = "make room for the pod, or have the successor of " + d.Node + " made first, with a lower maxUnavailable or a higher --parallel"
	case s.stranded:
		remedy = "no node that takes pods matches the pod and its volumes, so give it one that does"
	}
	return &closed{
		waitsFor: fmt.Sprintf("%s, which has %d of %d pods available since the drain of %s%s", s.Ref, s.wanted-s.pods, s.wanted, d.Node, s.problem),
		remedy:   remedy + ", and run the update again; gates.skipWorkloadCheck goes on without it",
		deadline: deadline,
	}
}

// losesTooMany tells whether a workload that is some pods down cannot spare those on a node too. A stateless one can spare a
// quarter, as in its own rolling update.
func losesTooMany(w workload.Workload, down int, node string) bool {
	spare := 1
	if !w.Stateful() {
		spare = max(1, w.Replicas/4)
	}
	here := count(w.Pods, func(p workload.Pod) bool { return p.Ready && p.Node == node })
	return here > 0 && down+here > spare
}

// evictedFrom returns what a drain takes from a workload. Stateful pods that are starting count, and so do those of a dead node,
// since they too have to catch up before another goes.
func evictedFrom(w workload.Workload, node string, condition nodeCondition) evicted {
	e := evicted{Ref: w.Ref, Healthy: condition == serving && w.Available >= w.Replicas}
	for _, p := range w.Pods {
		isStarting := p.Node != "" && time.Since(p.Since) < startupTime
		counts := p.Ready || w.Stateful() && (isStarting || condition == dead && p.Node == node)
		if counts {
			e.Wanted++
		}
		if counts && p.Node == node {
			e.Pods++
		}
	}
	return e
}

func count(pods []workload.Pod, matches func(workload.Pod) bool) (n int) {
	for _, p := range pods {
		if matches(p) {
			n++
		}
	}
	return n
}

func all(pods []workload.Pod, matches func(workload.Pod) bool) bool {
	return count(pods, matches) == len(pods)
}
