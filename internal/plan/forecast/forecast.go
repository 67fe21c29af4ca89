// Package forecast says what an update will do to a cluster's machines, for people. It is no part of state.
package forecast

import (
	"fmt"
	"slices"
	"strings"
)

// Action is what happens in a slot.
type Action string

// The actions.
const (
	Add     Action = "add"
	Replace Action = "replace"
	Remove  Action = "remove"
	// Resume finishes the join of a VM that an earlier update has made, or takes one back into the stack's state.
	Resume Action = "resume"
)

// Change is what happens to one slot.
type Change struct {
	// Step counts from 1. A change waits for those of earlier steps in its pool, and runs beside the rest.
	Step   int    `json:"step"`
	Action Action `json:"action"`
	Pool   string `json:"pool"`
	// Node is the machine that comes, and Old those that go.
	Node    string   `json:"node,omitempty"`
	Address string   `json:"address,omitempty"`
	Old     []string `json:"old,omitempty"`
	// OldFirst says that a serving machine goes before its successor is made.
	OldFirst bool `json:"oldFirst,omitempty"`
	// Fields are the settings that cause it, and Reason is the cause in words.
	Fields []string `json:"fields,omitempty"`
	Reason string   `json:"reason"`
}

// InPlaceChange is one that a machine takes through the maintenance channel, with no drain and no reboot.
type InPlaceChange struct {
	Pool string `json:"pool"`
	Node string `json:"node"`
	// Fields are the settings that change.
	Fields []string `json:"fields"`
}

func (c InPlaceChange) String() string { return c.Node + ": " + strings.Join(c.Fields, ", ") }

// Serving counts machines in service. Lowest holds whatever order the changes take, as long as none fails.
type Serving struct {
	Now    int `json:"now"`
	Lowest int `json:"lowest"`
	After  int `json:"after"`
}

// Usage is what machines take. Addresses counts one for each.
type Usage struct {
	CPUs      int `json:"cpus"`
	MemoryMiB int `json:"memoryMiB"`
	Addresses int `json:"addresses"`
}

// Pool lists the nodes that a pool has after the update.
type Pool struct {
	Name  string   `json:"name"`
	Nodes []string `json:"nodes"`
}

// Volume is data that goes with a machine, as the user has allowed.
type Volume struct {
	// Name is a PersistentVolume's, or the path of a pod's hostPath.
	Name string `json:"name"`
	// User is its claim or its pod.
	User string `json:"user"`
	// Nodes hold it. They are left out if nothing shows which of the machines of Pools do.
	Nodes []string `json:"nodes,omitempty"`
	Pools []string `json:"pools"`
}

func (v Volume) String() string {
	if len(v.Nodes) == 0 {
		return fmt.Sprintf("%s, of %s, on any machine of %s", v.Name, v.User, strings.Join(v.Pools, ", "))
	}
	return fmt.Sprintf("%s, of %s, on %s", v.Name, v.User, strings.Join(v.Nodes, ", "))
}

// Forecast is what one update does to one cluster, or to a pool that is added on its own.
type Forecast struct {
	Cluster string `json:"cluster"`
	// Endpoint is the value of endpoint.type.
	Endpoint string `json:"endpoint"`
	// Initializing says that the update starts the cluster, anew or from a snapshot.
	Initializing  bool     `json:"founding,omitempty"`
	Changes       []Change `json:"changes"`
	ControlPlanes Serving  `json:"controlPlanes"`
	Workers       Serving  `json:"workers"`
	// InPlace come before all Changes.
	InPlace []InPlaceChange `json:"inPlace,omitempty"`
	// Held is what the update leaves to a later one. Replacements is set only if it was given a limit.
	Held         []Held       `json:"held,omitempty"`
	Replacements Replacements `json:"replacements,omitzero"`
	// ResumesRestore says that the update finishes a restore that was interrupted.
	ResumesRestore bool `json:"resumesRestore,omitempty"`
	// PeakExtra is the most that the cluster takes on the way, beyond what it takes now.
	PeakExtra Usage  `json:"peakExtra"`
	Pools     []Pool `json:"pools"`
	// Backup is the store to which an upgrade writes a backup before any change.
	Backup string `json:"backup,omitempty"`
	// LostVolumes are destroyed with the machines that go.
	LostVolumes []Volume `json:"lostVolumes,omitempty"`
	// OnHold describes the nodes that go, but only once their hold annotation has been removed.
	OnHold []string `json:"onHold,omitempty"`
	// UnchangedCharts are the fields of the charts that come from a URL, and that the update is not known to change.
	UnchangedCharts []string `json:"unchangedCharts,omitempty"`
	// SkipsCharts says that the update leaves those out, because a repository is away.
	SkipsCharts bool `json:"skipsCharts,omitempty"`
	// Objects are those in the cluster that the stack lets go of.
	Objects []Object `json:"objects,omitempty"`
	// Repairs come before all else.
	Repairs Repairs `json:"repairs,omitzero"`
	// Waiting are the settings that come from resources which do not exist yet. The update checks them before the first VM.
	Waiting []string `json:"waiting,omitempty"`
	// Unplanned says that the machines cannot be planned until those are known, so that the rest is empty.
	Unplanned bool `json:"unplanned,omitempty"`
	// Removed says that the program no longer declares the cluster, so that the update destroys it.
	Removed bool `json:"removed,omitempty"`
}

// Count is how many changes have an action.
func (f Forecast) Count(action Action) (n int) {
	for _, change := range f.Changes {
		if change.Action == action {
			n++
		}
	}
	return n
}

// Retired lists, sorted, the machines that go.
func (f Forecast) Retired() (names []string) {
	for _, change := range f.Changes {
		names = append(names, change.Old...)
	}
	slices.Sort(names)
	return names
}
