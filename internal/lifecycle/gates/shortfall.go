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
	// noRoom says that a scale-in has left them no node, and wasShort that the workload lacked other pods before the drain.
	noRoom, wasShort bool
}

func (s shortfall) hasNowhereToGo() bool { return s.awaitsSuccessor || s.stranded }

// stopsEveryNode is false for what may never recover, or not until the update goes on. That stops only the nodes that would
// make it worse.
func (s shortfall) stopsEveryNode() bool {
	return !s.hasNowhereToGo() && !s.onUnwanted && !s.noRoom && !s.wasShort
}

// shortfallOf compares a workload with what a drain has recorded of it.
func (k *Keeper) shortfallOf(d drain, e evicted, now workload.Workload) shortfall {
	wanted := min(e.Wanted, now.Replicas)
	if e.CustomKind && time.Since(d.At) < min(operatorLag, k.grace()) {
		wanted = e.Wanted
	}
	// A pod that tolerates the cordon may have come back, and still looks Ready for a while after its node has gone.
	missing := slices.DeleteFunc(slices.Clone(now.Pods), func(p workload.Pod) bool { return p.Ready && (!d.Gone || p.Node != d.Node) })
	ready := len(now.Pods) - len(missing)
	available := min(now.Available, ready)
	pastGrace := time.Since(d.At) >= k.grace()
	wasShort := pastGrace && !e.Healthy
	if wasShort {
		wanted = min(wanted, e.Available)
	}
	if available >= wanted || pastGrace && !k.isToBlame(d, missing) {
		return shortfall{}
	}
	short := shortfall{Ref: e.Ref, pods: wanted - available, wanted: wanted, wasShort: wasShort}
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
		// If a stateful one has no replica on a node that stays, the user has asked for all of it to go.
		short.noRoom = e.Stateful() && slices.ContainsFunc(now.Pods, func(p workload.Pod) bool { return p.Ready && !k.Unwanted(p.Node) })
		if !short.noRoom {
			return shortfall{}
		}
		return short
	}
	short.awaitsSuccessor = d.Successor == SuccessorToCome
	short.stranded = slices.ContainsFunc(missing, func(p workload.Pod) bool { return p.NoNodeMatches })
	return short
}

// grace is how long a workload is waited for if the drain is not to blame. It ends before any deadline.
func (k *Keeper) grace() time.Duration { return min(startupTime, k.Settings.Deadline().Std()/2) }

// isToBlame tells whether the pods that a drain has cost must stop the roll. They need not if the settings have changed since:
// the new ones may be the cure.
func (k *Keeper) isToBlame(d drain, missing []workload.Pod) bool {
	if k.Restoring || d.ClusterID == k.ClusterID && d.Shapes != k.Shapes {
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
	case s.noRoom:
		remedy = "make room for the pod, keep more nodes or lower the workload's replicas"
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
	if w.Stateful() && condition == serving {
		e.Available = w.Available
	}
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
