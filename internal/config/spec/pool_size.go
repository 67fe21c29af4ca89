package spec

import (
	"fmt"
	"maps"
	"slices"
)

// Autoscale has the bounds within which the cluster autoscaler sizes a pool.
type Autoscale struct {
	// Min is the fewest machines, and the size of a new pool. It defaults to 0.
	Min int `json:"min,omitempty" plain:"true" change:"inPlace"`
	// Max is the most machines. Addresses and limits must allow for that many. Lowering it shrinks a pool that is larger.
	Max int `json:"max" plain:"true" change:"inPlace"`
}

// WithSlots returns the cluster with the slots that an update has chosen for its worker pools, in ascending order. A pool
// that is left out has the slots from 0 up to its replicas, or up to autoscale.max.
func (c Cluster) WithSlots(slots map[string][]int) Cluster {
	c.WorkerPools = maps.Clone(c.WorkerPools)
	for name, pool := range c.WorkerPools {
		pool.slots = nil
		if chosen, given := slots[name]; given {
			pool.slots = append([]int{}, chosen...)
		}
		c.WorkerPools[name] = pool
	}
	return c
}

// AtMin returns the cluster with each autoscaled pool at its smallest.
func (c Cluster) AtMin() Cluster {
	slots := map[string][]int{}
	for name, pool := range c.WorkerPools {
		if pool.Autoscale != nil {
			slots[name] = Pool{Machines: Machines{Replicas: &pool.Autoscale.Min}}.Slots()
		}
	}
	return c.WithSlots(slots)
}

// size is for a pool that has its defaults.
func (w WorkerPool) size() int {
	switch {
	case w.slots != nil:
		return len(w.slots)
	case w.Autoscale != nil:
		return w.Autoscale.Max
	}
	return *w.Replicas
}

// Slots lists, in ascending order, those that a pool or one of its ZonePools fills. The Replicas of either are the whole pool's.
func (p Pool) Slots() (slots []int) {
	step := max(1, p.Domain.step)
	for _, slot := range p.slots {
		if slot%step == p.Domain.first {
			slots = append(slots, slot)
		}
	}
	for slot := p.Domain.first; p.slots == nil && slot < min(*p.Replicas, MaxNodes); slot += step {
		slots = append(slots, slot)
	}
	return slots
}

// Has tells whether a slot is one of the whole pool's.
func (p Pool) Has(slot int) bool {
	if p.slots == nil {
		return slot < *p.Replicas
	}
	_, found := slices.BinarySearch(p.slots, slot)
	return found
}

// Bounds returns autoscale.min and autoscale.max, or for one of ZonePools its share of each. Without autoscale, both are
// its share of Replicas.
func (p Pool) Bounds() (least, most int) {
	if p.Autoscale == nil {
		return p.Share(*p.Replicas), p.Share(*p.Replicas)
	}
	return p.Share(p.Autoscale.Min), p.Share(p.Autoscale.Max)
}

// Share is how many of a pool's machines fall to one of ZonePools in an even spread. Earlier failure domains take the remainder.
func (p Pool) Share(machines int) int {
	step := max(1, p.Domain.step)
	return (machines + step - 1 - p.Domain.first) / step
}

// SizeField is the setting that limits the pool's size.
func (p Pool) SizeField() string {
	if p.Autoscale != nil {
		return p.Field + ".autoscale.max"
	}
	return p.Field + ".replicas"
}

func (k *checker) poolSize(path string, w WorkerPool) {
	bounds := w.Autoscale
	if bounds == nil {
		k.between(path+".replicas", *w.Replicas, 0, MaxNodes)
		return
	}
	if w.Replicas != nil {
		k.fail(path+".replicas", "is set, and so is autoscale",
			fmt.Sprintf("keep one; if the other comes from a file under %s, list its path under %s", ExtendsKey, OmitKey))
	}
	if bounds.Max == 0 {
		k.fail(path+".autoscale.max", "is required, and at least 1", "give the most machines that the pool may have; for none, use replicas: 0")
	} else {
		k.between(path+".autoscale.max", bounds.Max, 1, MaxNodes)
	}
	k.between(path+".autoscale.min", bounds.Min, 0, MaxNodes)
	if bounds.Min > bounds.Max && k.sound(path+".autoscale.min", path+".autoscale.max") {
		k.fail(path+".autoscale.min", fmt.Sprintf("%d is more than max, %d", bounds.Min, bounds.Max), "lower it, or raise max")
	}
}
