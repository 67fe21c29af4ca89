package wire

import (
	"slices"

	"github.com/slipway/slipway/internal/addons/cni"
	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/planner"
)

// AppliedInputs are what an update records before its first change, and what a backup needs of the plan.
type AppliedInputs struct {
	// Settings is an encoded kit.Settings, and a secret. A repair has none, and keeps those that are recorded.
	// Neither has a program of the user's own without backups.
	Settings string `json:"settings,omitempty"`
	Repair   bool   `json:"repair,omitempty"`
	// Machines names, sorted, all that the update is to leave.
	Machines   []string    `json:"machines,omitempty"`
	PodNetwork *cni.Record `json:"podNetwork,omitempty"`
	Generation int         `json:"generation"`
	Siblings   []string    `json:"siblings,omitempty"`
	// ControlPlanes are those of the plan. There are none if that starts the cluster.
	ControlPlanes []string `json:"controlPlanes,omitempty"`
	// Recovering says that the update must not depend on the store, which may have been lost too.
	Recovering bool `json:"recovering,omitempty"`
}

// Versions are what an upgrade changes on a control plane.
type Versions struct {
	Kubernetes   spec.Version `json:"kubernetes"`
	EtcdImageTag string       `json:"etcdImageTag,omitempty"`
}

// Applied is what one update was given.
type Applied struct {
	Versions Versions `json:"versions"`
	// Resolved is a digest of the cluster's spec, which a program of the user's own can change in its code.
	Resolved   string      `json:"resolved,omitempty"`
	Settings   string      `json:"settings"`
	PodNetwork *cni.Record `json:"podNetwork,omitempty"`
}

// AppliedState records the last update that changed a setting or a machine. Applied, Previous and Store are secret.
type AppliedState struct {
	// Digest tells that update from every other, and is keyed. A preview leaves it out.
	Digest   string   `json:"digest,omitempty"`
	ByRepair bool     `json:"byRepair"`
	Machines []string `json:"machines,omitempty"`
	// Applied is the last update's. Previous is from before the upgrade that it asks for, while that is not finished.
	Applied  Applied  `json:"applied"`
	Previous *Applied `json:"previous,omitempty"`
	// Store is a digest of the settings under which the store was last seen to take a file.
	Store string `json:"store,omitempty"`
}

// AppliedAt picks the settings that fit a snapshot, by the version that kubeadm was configured for in it. An upgrade may
// have failed before it changed anything.
func (s AppliedState) AppliedAt(version spec.Version) Applied {
	if s.Previous != nil && s.Previous.Versions.Kubernetes == version && s.Applied.Versions.Kubernetes != version {
		return *s.Previous
	}
	return s.Applied
}

// Complete adds the settings to a kit, with the local charts that they name. Root is the project's directory.
func (a Applied) Complete(k kit.Kit, root string) (_ kit.Kit, err error) {
	k.PodNetwork = a.PodNetwork
	k.Settings, err = kit.DecodeSettings(a.Settings)
	if err != nil {
		return kit.Kit{}, err
	}
	return k.WithFiles(root)
}

// PlannedMachines is the value of AppliedInputs.Machines.
func PlannedMachines(plan planner.Plan) []string {
	names := append([]string{}, plan.Surplus...)
	for _, entries := range plan.Pools {
		for _, entry := range entries {
			names = append(names, entry.Name)
		}
	}
	slices.Sort(names)
	return names
}

// PlannedControlPlanes is the value of AppliedInputs.ControlPlanes.
func PlannedControlPlanes(plan planner.Plan) (names []string) {
	if plan.Initializing {
		return nil
	}
	for _, entry := range plan.Pools[spec.ControlPlanePool] {
		names = append(names, entry.Name)
	}
	return names
}
