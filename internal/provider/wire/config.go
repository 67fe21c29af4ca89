package wire

import (
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/balancer"
)

// These settings of a Config decide a provider's role.
const (
	VCenterKey = "vcenter"
	ClusterKey = "cluster"
)

// Config configures a provider. The planning provider has only VCenter. The lifecycle provider has the cluster too,
// so that its keys are in state once, and a Delete sees today's settings.
type Config struct {
	VCenter  VCenter       `json:"vcenter"`
	Cluster  *spec.Cluster `json:"cluster,omitempty"`
	Identity string        `json:"identity,omitempty"`
	// Slots are for Cluster.WithSlots.
	Slots map[string][]int `json:"slots,omitempty"`
	// External is set for both if something else runs the control plane.
	External *External    `json:"external,omitempty"`
	AWS      balancer.AWS `json:"aws,omitzero"`
}

// External is all that it takes to leave such a control plane, which the ClusterIdentity's deletion does.
type External struct {
	Kubeconfig string     `json:"kubeconfig"`
	Drain      spec.Drain `json:"drain"`
}

// VCenter lacks what the program took from the environment, which the provider reads for itself.
type VCenter struct {
	Server   string     `json:"server"`
	User     string     `json:"user,omitempty"`
	Password string     `json:"password,omitempty"`
	Insecure bool       `json:"insecure,omitempty"`
	Trust    spec.Trust `json:"trust,omitzero"`
}
