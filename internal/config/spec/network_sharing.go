package spec

import (
	"encoding/binary"
	"maps"
	"math/bits"
	"slices"
)

// sharing tells whether pools with overlapping ranges can all have their addresses. It is a maximum flow
// from pools to lots, so its cost depends on the number of ranges and not on their size.
type sharing struct {
	pools []Pool
	lots  []lot
	// access lists each pool's lots.
	access [][]int
	// unmet is how many addresses each pool lacks.
	unmet []int
}

// lot counts the addresses that one and the same set of pools may use.
type lot struct {
	size, free int
	// taken is the count held by each pool that holds any.
	taken map[int]int
}

// shareOut gives each pool as much of its need as can be had.
func shareOut(pools []Pool) *sharing {
	s := &sharing{pools: pools, access: make([][]int, len(pools)), unmet: make([]int, len(pools))}
	s.cut()
	for i, p := range pools {
		s.unmet[i] = p.addressNeed() - s.take(i, p.addressNeed())
	}
	return s
}

// cut sweeps over the ends of all ranges to form the lots.
func (s *sharing) cut() {
	toggles := map[Address][]int{}
	for i, p := range s.pools {
		for _, r := range p.Network.Usable().Ranges() {
			if from, end := r.From(), r.To().Next(); end.IsValid() {
				toggles[from] = append(toggles[from], i)
				toggles[end] = append(toggles[end], i)
			}
		}
	}
	inside := make([]byte, len(s.pools))
	lotOf := map[string]int{}
	points := slices.SortedFunc(maps.Keys(toggles), Address.Compare)
	for n := 0; n+1 < len(points); n++ {
		for _, i := range toggles[points[n]] {
			inside[i] ^= 1
		}
		l, known := lotOf[string(inside)]
		if !known {
			l = len(s.lots)
			lotOf[string(inside)] = l
			s.lots = append(s.lots, lot{taken: map[int]int{}})
			for i, in := range inside {
				if in == 1 {
					s.access[i] = append(s.access[i], l)
				}
			}
		}
		s.lots[l].size = min(s.lots[l].size+distance(points[n], points[n+1]), plenty)
		s.lots[l].free = s.lots[l].size
	}
}

// plenty is above any need, and keeps a count within a 32-bit int.
const plenty = 1 << 24

// distance counts the addresses from one up to another, as far as plenty.
func distance(from, end Address) int {
	a, b, order := from.As16(), end.As16(), binary.BigEndian
	low, borrow := bits.Sub64(order.Uint64(b[8:]), order.Uint64(a[8:]), 0)
	if high, _ := bits.Sub64(order.Uint64(b[:8]), order.Uint64(a[:8]), borrow); high != 0 {
		return plenty
	}
	return int(min(low, plenty))
}

// take gives a pool up to want more addresses and returns how many it got.
func (s *sharing) take(pool, want int) int {
	got := 0
	for got < want {
		n := s.claim(pool, want-got, make([]bool, len(s.pools)))
		if n == 0 {
			break
		}
		got += n
	}
	return got
}

// claim finds addresses for a pool in one lot: free ones, or those of another pool that can move. When it
// finds none, visited marks the pools that compete for the same addresses.
func (s *sharing) claim(pool, want int, visited []bool) int {
	visited[pool] = true
	for _, l := range s.access[pool] {
		if lot := &s.lots[l]; lot.free > 0 {
			n := min(want, lot.free)
			lot.free -= n
			lot.taken[pool] += n
			return n
		}
	}
	for _, l := range s.access[pool] {
		lot := &s.lots[l]
		for other, held := range lot.taken {
			if visited[other] {
				continue
			}
			if n := s.claim(other, min(want, held), visited); n > 0 {
				lot.taken[other] -= n
				if lot.taken[other] == 0 {
					delete(lot.taken, other)
				}
				lot.taken[pool] += n
				return n
			}
		}
	}
	return 0
}

// shortage is a group of pools that need more addresses than all their ranges hold.
type shortage struct {
	pools          []Pool
	usable, needed int
}

func (s *sharing) shortages() []shortage {
	// Groups that have a pool in common are one shortage.
	var groups [][]bool
	for i, unmet := range s.unmet {
		if unmet == 0 {
			continue
		}
		group := make([]bool, len(s.pools))
		s.claim(i, 1, group)
		groups = slices.DeleteFunc(groups, func(other []bool) bool { return absorb(group, other) })
		groups = append(groups, group)
	}
	var all []shortage
	for _, group := range groups {
		var short shortage
		for i, p := range s.pools {
			if group[i] && p.addressNeed() > 0 {
				short.pools = append(short.pools, p)
				short.needed += p.addressNeed()
				short.usable += p.addressNeed() - s.unmet[i]
			}
		}
		all = append(all, short)
	}
	return all
}

// absorb adds other to group if they intersect.
func absorb(group, other []bool) bool {
	intersect := false
	for i := range group {
		intersect = intersect || group[i] && other[i]
	}
	for i := range group {
		group[i] = group[i] || intersect && other[i]
	}
	return intersect
}

// spare is how many of want more addresses a pool could have while the others keep their number.
func (s *sharing) spare(pool, want int) int {
	trial := *s
	trial.lots = slices.Clone(s.lots)
	for i := range trial.lots {
		trial.lots[i].taken = maps.Clone(trial.lots[i].taken)
	}
	return trial.take(pool, want)
}
