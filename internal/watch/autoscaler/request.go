package autoscaler

import (
	"slices"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
)

const (
	// requestLife is well past the 15 minutes after which the autoscaler gives a node up, unless it is told otherwise.
	requestLife = time.Hour
	// clockSkew is allowed between two watchers.
	clockSkew = 5 * time.Minute
)

// Requests are what the autoscaler has asked for and not yet got, by node group.
type Requests map[string]Request

// Request is a size for one node group. It is absolute, so carrying it out twice does no harm.
type Request struct {
	// Target counts neither the machines in Remove nor Failed.
	Target int `json:"target"`
	// Remove names the machines that go. No other that has served ever does, whatever Target says.
	Remove []string `json:"remove,omitempty"`
	// Slots are those that the group had before the request or has filled since, less those of Remove. They tell a machine
	// that is being replaced from one that is being added, and show when somebody else has shrunk the group.
	Slots []int `json:"slots,omitempty"`
	// Bounds are the pool's, as they were when the request was made.
	Bounds spec.Autoscale `json:"bounds"`
	// At is when the request last changed.
	At time.Time `json:"at"`
	// Failed counts the machines that could not be added, until the autoscaler has taken note. Failure says why.
	Failed  int    `json:"failed,omitempty"`
	Failure string `json:"failure,omitempty"`
}

// Current returns the requests that still hold, corrected to fit the settings and the machines.
func (r Requests) Current(s Snapshot, now time.Time) Requests { return r.current(s.groups(), now) }

func (r Requests) current(groups map[string]group, now time.Time) Requests {
	current := Requests{}
	for id, request := range r {
		g, found := groups[id]
		age := now.Sub(request.At)
		if !found || request.Bounds != *g.pool.Autoscale || age > requestLife || age < -clockSkew {
			continue
		}
		request = g.fit(request)
		if !g.fulfils(request) {
			current[id] = request
		}
	}
	return current
}

// of returns a group's request, or one for what it has.
func (r Requests) of(g group) Request {
	if request, found := r[g.pool.Key()]; found {
		return request
	}
	return Request{Target: len(g.slots), Slots: g.indexes(), Bounds: *g.pool.Autoscale}
}

func (g group) fit(r Request) Request {
	shrunk := slices.ContainsFunc(r.Slots, func(index int) bool { return !g.has(index) })
	named, before := setOf(r.Remove), setOf(r.Slots)
	r.Remove, r.Slots = nil, nil
	for _, index := range g.indexes() {
		switch s := g.slots[index]; {
		case named[s.name()] && !s.held && !s.isBeingReplaced():
			r.Remove = append(r.Remove, s.name())
		case before[index] || s.hasServed():
			r.Slots = append(r.Slots, index)
		}
	}
	if lacking := g.min - g.sort(r).staying; lacking > 0 {
		r.Remove = r.Remove[:max(0, len(r.Remove)-lacking)]
	}
	staying := g.sort(r).staying
	if shrunk {
		// Growing to the old target would undo a later `slipway remove`.
		r.Target = staying
	}
	r.Target = max(min(r.Target, g.max), g.min, staying)
	r.Failed = max(0, min(r.Failed, g.max-r.Target))
	if r.Failed == 0 {
		r.Failure = ""
	}
	return r
}

func (g group) has(index int) bool {
	_, found := g.slots[index]
	return found
}

func (g group) fulfils(r Request) bool {
	slots := g.sort(r)
	return r.Failed == 0 && r.Target == len(g.slots) && r.Target == slots.staying && !slots.unplanned
}

// sorted is a group's slots, by what a request does with them.
type sorted struct {
	// staying counts those that were there before the request or have served since, and are not to be removed.
	staying int
	// adding are those that an update has begun to fill for the request, lowest first.
	adding []int
	// unplanned says that one stays which the last plan has given up, as after a drain that failed.
	unplanned bool
}

func (g group) sort(r Request) (slots sorted) {
	named, before := setOf(r.Remove), setOf(r.Slots)
	for _, index := range g.indexes() {
		switch s := g.slots[index]; {
		case named[s.name()]:
		case before[index] || s.hasServed():
			slots.staying++
			slots.unplanned = slots.unplanned || s.planned == ""
		default:
			slots.adding = append(slots.adding, index)
		}
	}
	return slots
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
