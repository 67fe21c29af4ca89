package gates

import (
	"context"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/plan/workload"
)

// refusalPatience outlasts a failover of the API, and the lag of a disruption budget's status.
const refusalPatience = 20 * time.Second

// replicas are the pods that one stateful workload has on a node that is being drained.
type replicas struct {
	evicted
	// toMove has their UIDs. A pod that tolerates the cordon may come back under another, and is not moved again.
	toMove []string
	// last is the UID of the pod that was evicted last, which was at evictedAt. It was seen last at seenAt.
	last              string
	evictedAt, seenAt time.Time
	// refusedSince is set while the cluster refuses the next eviction.
	refusedSince time.Time
}

func newReplicas(e evicted, w workload.Workload, node string) *replicas {
	r := &replicas{evicted: e, evictedAt: time.Now(), seenAt: time.Now()}
	for _, pod := range w.Pods {
		if pod.Node == node {
			r.toMove = append(r.toMove, pod.UID)
		}
	}
	return r
}

// MoveReplicas comes between the cordon and the drain, which evicts all pods at once. It moves a stateful workload's pods
// one at a time, until the drain can take the last.
func (p *Passage) MoveReplicas(ctx context.Context) error {
	left := p.replicas
	for {
		var waiting []*replicas
		for _, r := range left {
			done, gate := p.moveNext(ctx, r)
			switch {
			case gate != nil && gate.isOverdue():
				return gate.failure(p.node)
			case gate != nil && len(waiting) == 0:
				p.keeper.Progress(ctx, "draining "+p.node+": the next replica waits for "+gate.waitsFor)
			}
			if !done {
				waiting = append(waiting, r)
			}
		}
		if len(waiting) == 0 {
			return nil
		}
		if err := pause(ctx); err != nil {
			return err
		}
		left = waiting
	}
}

// moveNext evicts one more pod if the last has recovered.
func (p *Passage) moveNext(ctx context.Context, r *replicas) (done bool, gate *closed) {
	k := p.keeper
	deadline := r.evictedAt.Add(k.Settings.Deadline().Std())
	apiFailed := func(err error) *closed {
		return &closed{waitsFor: "the API: " + err.Error(), cause: err, deadline: deadline}
	}
	now, err := k.Cluster.Workload(ctx, r.Ref)
	if err != nil {
		return false, apiFailed(err)
	}
	here := slices.DeleteFunc(slices.Clone(now.Pods), func(pod workload.Pod) bool { return !pod.Ready || !slices.Contains(r.toMove, pod.UID) })
	if len(here) == 0 {
		return true, nil
	}
	// The time for its replacement runs from when it has stopped.
	if slices.ContainsFunc(now.Pods, func(pod workload.Pod) bool { return pod.UID == r.last }) && time.Since(r.evictedAt) < k.grace()/2 {
		r.seenAt = time.Now()
	}
	d := p.drain
	d.At = r.seenAt
	if short := k.shortfallOf(d, r.evicted, now); short.pods > 0 && !short.hasNowhereToGo() {
		return false, short.gate(d, deadline)
	}
	if len(here) == 1 {
		return true, nil
	}
	// This tells other stacks that the drain goes on.
	err = k.editPatiently(ctx, func(stored *record) bool {
		own := stored.find(p.node)
		if own != nil {
			stored.touch(own)
		}
		return own != nil
	})
	if err != nil {
		return false, apiFailed(err)
	}
	refused, err := k.Cluster.EvictPod(ctx, r.Namespace, here[0].Name)
	if err != nil {
		return false, apiFailed(err)
	}
	// A lasting refusal is for the drain to wait for and explain. It shows that a disruption budget sets the pace.
	if refused {
		return time.Since(startOnce(&r.refusedSince)) >= refusalPatience, nil
	}
	r.refusedSince = time.Time{}
	r.toMove = slices.DeleteFunc(r.toMove, func(uid string) bool { return uid == here[0].UID })
	r.last, r.evictedAt, r.seenAt = here[0].UID, time.Now(), time.Now()
	return false, nil
}
