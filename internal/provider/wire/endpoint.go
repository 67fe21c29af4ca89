package wire

import (
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/plan/machine"
)

// MembersField is a further input of the API endpoint, a balancer.Commands, which the provider keeps out of state.
const MembersField = "members"

// APIEndpointInputs say where the API is served. A host or an ARN that is not known yet is empty.
type APIEndpointInputs struct {
	// Name is the cluster's.
	Name         string                 `json:"name"`
	APIAddress   machine.APIAddress     `json:"front,omitzero"`
	TargetGroups []balancer.TargetGroup `json:"targetGroups,omitempty"`
}

// APIEndpointState has an external control plane's APIAddress too.
type APIEndpointState struct {
	APIEndpointInputs
	// URL is for people, and Server for Slipway. A preview leaves out what is not known, or does not answer yet.
	URL    string `json:"url,omitempty"`
	Server string `json:"server,omitempty"`
}

// Tenant is the inputs and the state of an AS3 tenant. Its settings are in the provider's spec.
type Tenant struct {
	Name string `json:"name"`
}
