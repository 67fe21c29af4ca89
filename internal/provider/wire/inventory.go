package wire

import "strings"

// Contents are the objects and Helm releases that the program wants, and those that the stack's state has.
type Contents struct {
	Objects        []WantedObject  `json:"objects,omitempty"`
	Releases       []WantedRelease `json:"releases,omitempty"`
	StoredObjects  []Object        `json:"storedObjects,omitempty"`
	StoredReleases []StoredRelease `json:"storedReleases,omitempty"`
	// Generation is that of the newest machine in state. It keeps names from being used again if state has lost the plan.
	Generation int `json:"generation,omitempty"`
	// Initialized says that state records a finished `kubeadm init`. With every VM gone, nothing else may tell a lost
	// cluster from one whose first clone failed.
	Initialized bool `json:"initialized,omitempty"`
	// Recovering is InventoryPlan's.
	Recovering bool `json:"recovering,omitempty"`
	// KeepUnwanted leaves what the settings lack to the next ordinary update. Recovering implies it.
	KeepUnwanted bool `json:"keepUnwanted,omitempty"`
}

// RemovesNothing tells whether the update leaves every object and release in the cluster.
func (c Contents) RemovesNothing() bool { return c.Recovering || c.KeepUnwanted }

// IsEmpty tells whether the stack has and wants nothing.
func (c Contents) IsEmpty() bool {
	return len(c.Objects)+len(c.Releases)+len(c.StoredObjects)+len(c.StoredReleases) == 0
}

// Object names one in a cluster, whichever version of its API describes it.
type Object struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (o Object) String() string {
	return o.Kind + " " + strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")
}

// WantedObject is one of a manifest's.
type WantedObject struct {
	Object
	// Role is a binding's, as kind/name. Kubernetes refuses to change it.
	Role string `json:"role,omitempty"`
	// Images are a workload's. Only a recovery reads them.
	Images []string `json:"images,omitempty"`
}

func (r Release) String() string { return r.Namespace + "/" + r.Name }

// WantedRelease is the pod network's or an add-on's.
type WantedRelease struct {
	Release
	// Field is the setting that asks for it.
	Field      string `json:"field"`
	PodNetwork bool   `json:"podNetwork,omitempty"`
}

// StoredRelease is one as the Kubernetes plugin last saw it.
type StoredRelease struct {
	Release
	Revision int    `json:"revision"`
	Status   string `json:"status"`
	// Version is the chart's.
	Version string `json:"version,omitempty"`
}

// InventoryPlan is the planner's say over the inventory and the removal.
type InventoryPlan struct {
	// Round rises with each update in which they have work. They are declared from the first on.
	Round int `json:"round,omitempty"`
	// Retries counts, by release, the updates that found Helm interrupted. A new count makes the plugin run Helm again.
	Retries map[string]int `json:"retries,omitempty"`
	// Recovering says that this round takes in what a lost state has installed, and removes nothing.
	Recovering bool `json:"recovering,omitempty"`
}

// InventoryInputs are those of the inventory and of the removal.
type InventoryInputs struct {
	Round    int      `json:"round"`
	Contents Contents `json:"contents"`
	// Recovering is InventoryPlan's.
	Recovering bool `json:"recovering,omitempty"`
}

// InventoryState is the last round that was finished.
type InventoryState struct {
	Round int `json:"round"`
}
