package vcenter

import (
	"net/http"
	"sync"
)

// Load is what clients have asked of vCenter.
type Load struct {
	// Calls counts requests by their user agent.
	Calls map[string]int `json:"calls"`
	// Clones is the most that were under way at once.
	Clones int `json:"clones"`
}

type meter struct {
	mu      sync.Mutex
	load    Load
	cloning int
}

func (m *meter) count(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		m.load.Calls[r.UserAgent()]++
		m.mu.Unlock()
		next.ServeHTTP(w, r)
	})
}

func (m *meter) addClones(n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cloning += n
	m.load.Clones = max(m.load.Clones, m.cloning)
}

// TakeLoad returns the load since it was last taken.
func (v *VCenter) TakeLoad() Load {
	m := &v.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	load := m.load
	m.load = Load{Calls: map[string]int{}}
	return load
}
