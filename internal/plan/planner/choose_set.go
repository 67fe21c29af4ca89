package planner

import (
	"cmp"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
)

// wholePool stands for every failure domain where the number of one is asked for.
const wholePool = -1

// slotSet is a pool's slots while they are being chosen.
type slotSet struct {
	pool  spec.Pool
	zones []spec.Pool
	slots []candidate
	// sizes counts the slots in each of zones.
	sizes []int
	// taken has every slot that the set has had. One that this update empties is not filled by it.
	taken map[int]bool
	// onlyNamed keeps every machine that a request has not named, so that a stale or repeated one removes no other.
	onlyNamed bool
	// choseAmongNodes says that a slot whose node serves has gone, and another that could have gone has stayed.
	choseAmongNodes bool
}

func newSlotSet(pool spec.Pool, candidates []candidate) *slotSet {
	s := &slotSet{pool: pool, zones: pool.ZonePools(), taken: map[int]bool{}}
	s.sizes = make([]int, len(s.zones))
	for _, c := range candidates {
		s.add(c)
	}
	return s
}

func (s *slotSet) zoneOf(c candidate) int { return c.index % len(s.zones) }

func (s *slotSet) isIn(zone int, c candidate) bool { return zone == wholePool || s.zoneOf(c) == zone }

func (s *slotSet) size(zone int) int {
	if zone == wholePool {
		return len(s.slots)
	}
	return s.sizes[zone]
}

func (s *slotSet) count(zone int, matches func(candidate) bool) (n int) {
	for _, c := range s.slots {
		if s.isIn(zone, c) && matches(c) {
			n++
		}
	}
	return n
}

func (s *slotSet) indexes() []int {
	indexes := make([]int, len(s.slots))
	for i, c := range s.slots {
		indexes[i] = c.index
	}
	slices.Sort(indexes)
	return indexes
}

func (s *slotSet) add(c candidate) {
	s.slots = append(s.slots, c)
	s.sizes[s.zoneOf(c)]++
	s.taken[c.index] = true
}

func (s *slotSet) drop(goes func(candidate) bool) {
	for _, c := range s.slots {
		if goes(c) {
			s.sizes[s.zoneOf(c)]--
		}
	}
	s.slots = slices.DeleteFunc(s.slots, goes)
}

// remove drops the slots of the named machines, and returns how many of them have a VM.
func (s *slotSet) remove(names []string) int {
	s.onlyNamed = len(names) > 0
	vms := s.count(wholePool, func(c candidate) bool { return c.newest != "" && c.isAmong(names) })
	s.drop(func(c candidate) bool { return c.isAmong(names) })
	return vms
}

func (s *slotSet) shrink(zone, size int) {
	// crowding is higher for a failure domain with more machines, and then for one with more than its share.
	crowding := func(a, b int) int {
		return cmp.Or(s.sizes[a]-s.sizes[b], s.zones[b].Share(size)-s.zones[a].Share(size))
	}
	mayGo := func(c candidate) bool { return s.isIn(zone, c) && (!s.onlyNamed || c.rank <= vacant) }
	for s.size(zone) > size {
		var first *candidate
		for _, c := range s.slots {
			if mayGo(c) && (first == nil || cmp.Or(int(first.rank-c.rank), crowding(s.zoneOf(c), s.zoneOf(*first)), c.index-first.index) > 0) {
				first = new(c)
			}
		}
		if first == nil {
			return
		}
		s.choseAmongNodes = s.choseAmongNodes || first.rank >= marked && size > 0
		s.drop(func(c candidate) bool { return c.index == first.index })
	}
}

// grow fills the emptiest failure domain that lacks its share, since the settings' addresses were checked for those shares.
func (s *slotSet) grow(zone, size int) {
	free := make([]int, len(s.zones))
	for z := range free {
		free[z] = z
	}
	for s.size(zone) < size {
		best := -1
		for z, zonePool := range s.zones {
			for s.taken[free[z]] {
				free[z] += len(s.zones)
			}
			lacks := z == zone || zone == wholePool && s.sizes[z] < zonePool.Share(size)
			if lacks && (best < 0 || cmp.Or(s.sizes[z]-s.sizes[best], free[z]-free[best]) < 0) {
				best = z
			}
		}
		s.add(candidate{index: free[best], rank: vacant})
	}
}
