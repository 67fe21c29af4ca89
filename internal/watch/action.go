package watch

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/plan/forecast"
)

// Kind names an action.
type Kind string

// The kinds. Finish completes a repair, renewal or scaling that failed or was killed.
const (
	Repair     Kind = "repair"
	Scale      Kind = "scale"
	Renew      Kind = "renew"
	Finish     Kind = "finish"
	Defragment Kind = "defragment"
	Backup     Kind = "backup"
)

// Kinds lists them all.
var Kinds = []Kind{Repair, Scale, Renew, Finish, Defragment, Backup}

// IsUpdate tells whether the action is an update with the settings last applied.
func (k Kind) IsUpdate() bool { return k != Defragment && k != Backup }

// Action is one piece of work. All but a backup take the stack's lock. The fields after Reason are for an update.
type Action struct {
	Kind Kind `json:"kind"`
	// Reason says what is done and why, for people.
	Reason string `json:"reason"`
	// Repairs names the broken machines that are replaced. They count against the rate limit.
	Repairs []string `json:"repairs,omitempty"`
	// Replace names those of them that the planner would not take as broken by itself.
	Replace []string `json:"replace,omitempty"`
	// Renew rolls the control planes whose certificates are due.
	Renew bool                      `json:"renew,omitempty"`
	Scale map[string]override.Scale `json:"scale,omitempty"`
	// Retires names, sorted, the machines that may go. The planner takes no other as broken.
	Retires []string `json:"retires,omitempty"`
}

// Check refuses a plan that does more than the action.
func (a Action) Check(plan forecast.Forecast) error {
	if plan.Initializing || plan.ResumesRestore || plan.Removed || plan.Unplanned {
		return fmt.Errorf("the plan would start, restore or remove %s, which is for a person to decide; see `slipway plan`", plan.Cluster)
	}
	more := slices.DeleteFunc(plan.Retired(), func(name string) bool {
		_, allowed := slices.BinarySearch(a.Retires, name)
		return allowed
	})
	if len(more) > 0 {
		return fmt.Errorf("the plan would also take away %s, so nothing was changed", strings.Join(more, ", "))
	}
	return nil
}

// key is the same for an action that is asked for again, because the last one has not cured its cause.
func (a Action) key() string {
	scale, _ := json.Marshal(a.Scale) // Numbers and names always marshal.
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(scale, a.Kind, a.Reason, a.Repairs)))
}
