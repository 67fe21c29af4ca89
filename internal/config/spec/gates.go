package spec

import (
	"cmp"
	"time"
)

const (
	defaultGateTimeout = Duration(15 * time.Minute)
	// conditionLag outlasts the minute between two of Rook's looks at Ceph.
	conditionLag      = Duration(90 * time.Second)
	maxGateConditions = 32
)

// Gates say what an update waits for before it drains a node that is Ready.
type Gates struct {
	// Settle is how long to wait after one node has been replaced or removed, before the next is drained, 1d at most. With
	// Conditions it defaults to 90s, since an object's status lags, and 0s turns that off. With a time above zero, or with
	// Conditions, the cluster drains one node at a time.
	Settle *Duration `json:"settle,omitempty" change:"inPlace"`
	// Timeout is how long one node may wait at the gates, beyond Settle, before the update fails. It defaults to 15m, and is 7d at most.
	Timeout Duration `json:"timeout,omitzero" change:"inPlace"`
	// SkipWorkloadCheck drains the next node without waiting until the workloads that earlier drains evicted are available again.
	SkipWorkloadCheck bool `json:"skipWorkloadCheck,omitempty" change:"inPlace"`
	// Conditions must all hold before each drain, 32 at most.
	Conditions []GateCondition `json:"conditions,omitempty"`
}

// Deadline is Timeout or its default. The default is not stored, so that no cluster's plan shows it as a change.
func (g Gates) Deadline() Duration { return cmp.Or(g.Timeout, defaultGateTimeout) }

// SettleTime is Settle or its default.
func (g Gates) SettleTime() Duration {
	switch {
	case g.Settle != nil:
		return *g.Settle
	case len(g.Conditions) > 0:
		return conditionLag
	}
	return 0
}

// GateCondition holds if at least one object matches, and each that matches passes.
type GateCondition struct {
	// APIVersion is that of the objects, such as apps/v1.
	APIVersion string `json:"apiVersion" change:"inPlace"`
	// Kind is that of the objects, such as Deployment.
	Kind string `json:"kind" change:"inPlace"`
	// Namespace is where to look. Left out, it is everywhere.
	Namespace string `json:"namespace,omitempty" change:"inPlace"`
	// Name picks one object. Without it and Selector, all of the kind must pass.
	Name string `json:"name,omitempty" change:"inPlace"`
	// Selector picks objects by their labels, as kubectl's --selector does.
	Selector string `json:"selector,omitempty" change:"inPlace"`
	// Condition is the type of an entry of status.conditions, such as Ready. It or JSONPath is required.
	Condition string `json:"condition,omitempty" change:"inPlace"`
	// JSONPath leads to a field, or to several, in kubectl's syntax, such as .status.phase. The braces may be left out.
	JSONPath string `json:"jsonPath,omitempty" change:"inPlace"`
	// Values are those that pass, in upper or lower case. JSONPath requires them. For Condition they are statuses, and default to True.
	Values []string `json:"values,omitempty" change:"inPlace"`
}
