package autoscaler

import (
	"context"
	"maps"
	"slices"
	"time"
)

// Size describes one node group for metrics.
type Size struct {
	// Domain is empty if the pool has none.
	Pool, Domain           string
	Min, Max, Size, Target int
}

// Sizes lists the node groups. It writes nothing.
func Sizes(ctx context.Context, s Snapshot, now time.Time) (sizes []Size, err error) {
	text, _, err := s.Kube.ScalingRequests(ctx, s.Cluster.Name)
	if err != nil {
		return nil, err
	}
	groups := s.groups()
	requests := decode(text).current(groups, now)
	for _, id := range slices.Sorted(maps.Keys(groups)) {
		g := groups[id]
		size := Size{Pool: g.pool.Name, Domain: g.pool.Domain.Name, Min: g.min, Max: g.max, Target: requests.of(g).Target}
		for _, slot := range g.slots {
			if slot.hasServed() {
				size.Size++
			}
		}
		sizes = append(sizes, size)
	}
	return sizes, nil
}
