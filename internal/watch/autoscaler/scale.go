package autoscaler

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/config/override"
)

// maxFailure keeps the ConfigMap, and the autoscaler's Events, small.
const maxFailure = 500

// step is what one update does to one group.
type step struct {
	group
	kind   stepKind
	at     time.Time
	target int
	remove []string
}

// The kinds of step, most urgent first.
type stepKind int

const (
	// undo takes back what an earlier update began: it gives up slots that were never filled, and keeps those that were not emptied.
	undo stepKind = iota
	grow
	shrink
)

// Scale returns what the next update is to do. It grows or shrinks one pool, so that a request that cannot be met takes no
// other down with it. What is taken back goes with any update, which would otherwise try it again.
func (r Requests) Scale(s Snapshot, now time.Time) map[string]override.Scale {
	groups := s.groups()
	var steps []step
	for id, request := range r.current(groups, now) {
		if next, found := groups[id].next(request); found {
			steps = append(steps, next)
		}
	}
	slices.SortFunc(steps, func(a, b step) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), a.at.Compare(b.at), cmp.Compare(a.pool.Key(), b.pool.Key()))
	})
	first := slices.IndexFunc(steps, func(s step) bool { return s.kind != undo })
	scales := map[string]override.Scale{}
	for _, next := range steps {
		if next.kind != undo && (next.kind != steps[first].kind || next.pool.Name != steps[first].pool.Name) {
			continue
		}
		scale := scales[next.pool.Name]
		if scale.Targets == nil {
			scale.Targets = map[string]int{}
		}
		scale.Targets[next.pool.Domain.Name] = next.target
		scale.Remove = append(scale.Remove, next.remove...)
		scales[next.pool.Name] = scale
	}
	return scales
}

// next grows a group before it removes a named machine, as far as max leaves room.
func (g group) next(r Request) (next step, found bool) {
	slots := g.sort(r)
	have := slots.staying + len(r.Remove)
	adding := max(0, min(r.Target-slots.staying, g.max-have))
	next = step{group: g, at: r.At, target: have + adding}
	for _, index := range slots.adding[min(adding, len(slots.adding)):] {
		next.remove = append(next.remove, g.slots[index].name())
	}
	switch {
	case adding > 0:
		next.kind = grow
	case len(next.remove) > 0:
		next.kind = undo
	case len(r.Remove) > 0:
		next.kind, next.target, next.remove = shrink, slots.staying, r.Remove
	case slots.unplanned:
		next.kind = undo
	default:
		return step{}, false
	}
	return next, true
}

// AfterFailure returns the requests without what a failed update was asked to do. Its removals are dropped. The machines that
// it did not add are given up, and reported to the autoscaler, which then tries another group or waits.
func (r Requests) AfterFailure(s Snapshot, asked map[string]override.Scale, cause error, now time.Time) Requests {
	groups := s.groups()
	after := r.current(groups, now)
	for id, request := range maps.Clone(after) {
		g := groups[id]
		scale := asked[g.pool.Name]
		target, found := scale.Targets[g.pool.Domain.Name]
		if !found {
			continue
		}
		if staying := g.sort(request).staying; target > staying+len(request.Remove) && request.Target > staying {
			request.Failed += request.Target - staying
			request.Target, request.Failure, request.At = staying, shorten(cause.Error()), now
		}
		dropped := setOf(scale.Remove)
		request.Remove = slices.DeleteFunc(request.Remove, func(name string) bool { return dropped[name] })
		after[id] = request
	}
	return after.current(groups, now)
}

func shorten(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxFailure)], "") }
