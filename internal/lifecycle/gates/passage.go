package gates

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/plan/workload"
)

// Passage is a node that has passed the gates.
type Passage struct {
	keeper  *Keeper
	node    string
	release func()
	// drain is zero unless it was recorded.
	drain drain
	// replicas are the stateful pods on a node that serves.
	replicas []*replicas
}

// open adds the drain to the record. What an earlier attempt has evicted, and has not recovered, stays in it.
func (p *Passage) open(r *record, successor Successor, workloads []workload.Workload, condition nodeCondition) {
	k := p.keeper
	p.drain = drain{Node: p.node, ClusterID: k.ClusterID, Shapes: k.Shapes, Successor: successor}
	if earlier := r.find(p.node); earlier != nil {
		for _, e := range earlier.Workloads {
			if !k.isToBlame(*earlier, nil) {
				e.Healthy, e.Available = false, 0
			}
			p.drain.Workloads = append(p.drain.Workloads, e)
		}
	}
	for _, w := range workloads {
		e := evictedFrom(w, p.node, condition)
		if e.Pods == 0 {
			continue
		}
		if i := slices.IndexFunc(p.drain.Workloads, func(earlier evicted) bool { return earlier.Ref == e.Ref }); i >= 0 {
			earlier := &p.drain.Workloads[i]
			e.Wanted, e.Available = max(e.Wanted, earlier.Wanted), max(e.Available, earlier.Available)
			e.Healthy = e.Healthy || earlier.Healthy
			*earlier = e
		} else {
			p.drain.Workloads = append(p.drain.Workloads, e)
		}
		if e.Stateful() && condition == serving {
			p.replicas = append(p.replicas, newReplicas(e, w, p.node))
		}
	}
	r.touch(&p.drain)
	r.Drains = append(slices.DeleteFunc(r.Drains, func(d drain) bool { return d.Node == p.node }), p.drain)
	k.draining.Store(p.node, true)
}

// Finish records that the node is powered off.
func (p *Passage) Finish(ctx context.Context) error {
	if p.drain.Node == "" {
		return nil
	}
	err := p.keeper.editPatiently(ctx, func(r *record) bool {
		if d := r.find(p.node); d != nil {
			r.touch(d)
			d.Gone = true
		}
		r.Replaced = time.Now()
		return true
	})
	if err != nil {
		return fmt.Errorf("recording for the gates that %s has gone: %w", p.node, err)
	}
	return nil
}

// Release gives the lock back. A drain that has not finished stays in the record, since it may have evicted pods.
func (p *Passage) Release() {
	if p.drain.Node != "" {
		p.keeper.draining.Delete(p.node)
	}
	p.release()
}
