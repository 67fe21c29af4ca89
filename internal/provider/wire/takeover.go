package wire

import "github.com/slipway/slipway/internal/addons/cni"

// OwnerFunction takes an OwnerQuestion, and fails if a recovery has given the cluster to another state.
const OwnerFunction = Package + ":index:checkOwner"

// OwnerQuestion is what a state holds of its cluster's identity.
type OwnerQuestion struct {
	Name      string `json:"name" pulumi:"name"`
	ClusterID string `json:"clusterId" pulumi:"clusterId"`
	Owner     string `json:"owner" pulumi:"owner"`
}

// IdentityRequest is all that a program sends for a ClusterIdentity.
type IdentityRequest struct {
	IdentityInputs
	Takeover *Takeover `json:"takeover,omitempty"`
}

// Takeover makes the state the owner of a cluster that exists.
type Takeover struct {
	// Identity is empty for a pool that was added on its own, which can be taken over only if the state has its identity.
	Identity string `json:"identity,omitempty"`
}

// Recovery is what a backup has kept of the lost state's plan.
type Recovery struct {
	Generation int         `json:"generation,omitempty"`
	PodNetwork *cni.Record `json:"podNetwork,omitempty"`
}

// VersionKey is the key of a chart in ChartPlan.Versions. It has the version that the settings ask for, so that another one wins.
func VersionKey(field, asked string) string { return field + "@" + asked }
