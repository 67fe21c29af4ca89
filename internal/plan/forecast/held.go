package forecast

import (
	"strings"

	"github.com/slipway/slipway/internal/plan/machine"
)

// Cause is why an update leaves work for a later one.
type Cause string

// The causes.
const (
	Paused Cause = "paused"
	// OtherPool is for a pool that --pool does not name, and Limit for what is beyond --nodes.
	OtherPool Cause = "otherPool"
	Limit     Cause = "limit"
	// KeepsHealthy is for a repair or a recovery.
	KeepsHealthy Cause = "keepsHealthy"
)

// Held is work in one pool that the settings ask for and an update leaves undone. The plan in state has these too.
type Held struct {
	Pool string `json:"pool"`
	// Action is what is still to do to Nodes, which are left out if it is the pool's size that is to change.
	Action Action   `json:"action"`
	Nodes  []string `json:"nodes,omitempty"`
	// Fields and Reason are as in a Change.
	Fields []string `json:"fields,omitempty"`
	Reason string   `json:"reason"`
	// Cause is empty where nothing but the next update is awaited.
	Cause Cause `json:"cause,omitempty"`
}

func (h Held) String() string {
	const mostNamed = 10
	what := machine.ListSome(h.Nodes, mostNamed)
	switch {
	case len(h.Nodes) > 0:
	case h.Action == Add:
		what = "machines to " + h.Pool
	default:
		what = "machines from " + h.Pool
	}
	waits := map[Cause]string{
		Paused:       "the pool " + h.Pool + " is paused",
		OtherPool:    "--pool leaves " + h.Pool + " out",
		Limit:        "--nodes stops before that",
		KeepsHealthy: "this update keeps every machine that works",
		"":           "the next `slipway up` does that",
	}
	return strings.Join([]string{string(h.Action), what, "(" + h.Reason + "):", waits[h.Cause]}, " ")
}

// Replacements counts what --nodes limits.
type Replacements struct {
	Total int `json:"total"`
	// Unavoidable are those among them that are half done, or of a machine that is broken, gone or named in replace.
	Unavoidable int `json:"unavoidable"`
}
