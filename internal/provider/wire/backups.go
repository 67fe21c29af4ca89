package wire

import (
	"github.com/slipway/slipway/internal/addons/cni"
	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/planner"
)

// BackupsInputs are what a backup needs of the program and of the plan.
type BackupsInputs struct {
	// Settings is an encoded kit.Settings, and a secret.
	Settings   string      `json:"settings"`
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
	Versions   Versions    `json:"versions"`
	Settings   string      `json:"settings"`
	PodNetwork *cni.Record `json:"podNetwork,omitempty"`
}

// BackupsState holds the settings that go into backups. All of it is secret.
type BackupsState struct {
	// Applied is the last update's. Previous is from before the upgrade that it asks for, while that is not finished.
	Applied  Applied  `json:"applied"`
	Previous *Applied `json:"previous,omitempty"`
	// Store is a digest of the settings under which the store was last seen to take a file.
	Store string `json:"store,omitempty"`
}

// AppliedAt picks the settings that fit a snapshot, by the version that kubeadm was configured for in it. An upgrade may
// have failed before it changed anything.
func (s BackupsState) AppliedAt(version spec.Version) Applied {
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

// PlannedControlPlanes is the value of BackupsInputs.ControlPlanes.
func PlannedControlPlanes(plan planner.Plan) (names []string) {
	if plan.Initializing {
		return nil
	}
	for _, entry := range plan.Pools[spec.ControlPlanePool] {
		names = append(names, entry.Name)
	}
	return names
}
