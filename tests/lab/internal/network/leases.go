package network

import (
	"net/netip"
	"slices"
	"sync"
)

// leases keeps an address for a card as long as the card exists.
type leases struct {
	mu    sync.Mutex
	free  []netip.Addr // longest unused first, so stale ARP entries have time to expire
	byMAC map[string]netip.Addr
}

func newLeases(first, last netip.Addr) *leases {
	l := &leases{byMAC: map[string]netip.Addr{}}
	for address := first; address.Compare(last) <= 0; address = address.Next() {
		l.free = append(l.free, address)
	}
	return l
}

func (l *leases) lease(mac string) (netip.Addr, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, ok := l.byMAC[mac]; !ok && len(l.free) > 0 {
		l.byMAC[mac] = l.free[0]
		l.free = slices.Delete(l.free, 0, 1)
	}
	address, ok := l.byMAC[mac]
	return address, ok
}

func (l *leases) release(mac string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if address, ok := l.byMAC[mac]; ok {
		delete(l.byMAC, mac)
		l.free = append(l.free, address)
	}
}
