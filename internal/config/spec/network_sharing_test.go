package spec

import (
	"math/bits"
	"math/rand/v2"
	"net/netip"
	"testing"

	"go4.org/netipx"
)

// The oracle is Hall's theorem: the deficit is the most by which any group of pools outnumbers its addresses.
func TestSharingAgainstBruteForce(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	addr := func(n int) Address { return netip.AddrFrom4([4]byte{10, 0, 0, byte(n)}) }
	short := 0
	for range 3000 {
		pools := make([]Pool, 1+rng.IntN(5))
		masks := make([]uint32, len(pools))
		for i := range pools {
			pools[i].Replicas = new(rng.IntN(7))
			for range 1 + rng.IntN(2) {
				from, size := rng.IntN(16), 1+rng.IntN(8)
				pools[i].Network.Addresses = append(pools[i].Network.Addresses, netipx.IPRangeFrom(addr(from), addr(from+size-1)))
				masks[i] |= (1<<size - 1) << from
			}
		}
		want := 0
		for group := range 1 << len(pools) {
			need, mask := 0, uint32(0)
			for i, p := range pools {
				if group>>i&1 == 1 {
					need, mask = need+*p.Replicas, mask|masks[i]
				}
			}
			want = max(want, need-bits.OnesCount32(mask))
		}
		got := 0
		for _, s := range shareOut(pools).shortages() {
			got += s.needed - s.usable
			short++
		}
		if got != want {
			t.Fatalf("%d addresses short, want %d, for %s", got, want, marshal(t, pools))
		}
	}
	if short < 500 {
		t.Errorf("only %d shortages were tried", short)
	}
}
