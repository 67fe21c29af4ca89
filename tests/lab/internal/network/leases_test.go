package network

import (
	"net/netip"
	"testing"
)

func TestALeaseLastsAsLongAsItsCard(t *testing.T) {
	pool := newLeases(netip.MustParseAddr("10.0.0.1"), netip.MustParseAddr("10.0.0.2"))
	a, _ := pool.lease("a")
	b, _ := pool.lease("b")
	if again, _ := pool.lease("a"); again != a || a == b {
		t.Errorf("a got %s then %s, and b got %s", a, again, b)
	}
	if c, ok := pool.lease("c"); ok {
		t.Errorf("a full pool leased %s", c)
	}
	pool.release("a")
	if c, _ := pool.lease("c"); c != a {
		t.Errorf("c got %s, not the released %s", c, a)
	}
}
