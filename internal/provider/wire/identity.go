package wire

import (
	"time"

	"github.com/slipway/slipway/internal/config/spec"
)

// ModeField, among a ClusterIdentity's fixed settings, says who runs the control plane.
const (
	ModeField    = "controlPlane"
	OwnMode      = "Slipway's own"
	ExternalMode = "external"
)

// IdentityInputs are the settings on which a cluster's keys and its kubeconfig depend.
type IdentityInputs struct {
	// Fixed has, by field, the settings that cannot change while the cluster exists.
	Fixed map[string]string `json:"fixed"`
	// Growing has the lists from which no entry can be taken.
	Growing map[string][]string `json:"growing,omitempty"`
	Name    string              `json:"name"`
	// Server is empty where the spec does not state it.
	Server       string            `json:"server"`
	Certificates spec.Certificates `json:"certificates"`
	// Restoring says that the spec names a snapshot, which only the keys that wrote it can open.
	Restoring bool `json:"restoring,omitempty"`
	// Endpoint has only what it takes to reach the API.
	Endpoint spec.Endpoint `json:"endpoint,omitzero"`
}

// IdentityState is the cluster's identity. What is left out is not known in the first preview.
type IdentityState struct {
	IdentityInputs
	Format    int    `json:"format"`
	ClusterID string `json:"clusterId,omitempty"`
	Identity  string `json:"identity,omitempty"`
	// Owner is the identity's, for whoever cannot read a secret.
	Owner            string    `json:"owner,omitempty"`
	Kubeconfig       string    `json:"kubeconfig,omitempty"`
	KubeconfigExpiry time.Time `json:"kubeconfigExpiry,omitzero"`
	AuthorityExpiry  time.Time `json:"authorityExpiry,omitzero"`
}
