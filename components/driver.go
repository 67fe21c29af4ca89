package components

import (
	"net/netip"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// EndpointDriver is one type of endpoint. Every built-in type is one, and the type custom takes yours.
type EndpointDriver interface {
	// Provision declares what serves the API, with opts on each resource. No VM waits for it, so it can be slow.
	Provision(ctx *pulumi.Context, name string, args *DriverArgs, opts ...pulumi.ResourceOption) (*Frontend, error)
}

// Attacher is an EndpointDriver whose balancer takes a resource for each backend.
type Attacher interface {
	// Attach is called after Provision for each address of DriverArgs.Backends, with a name that holds the
	// address. No control plane starts before these resources exist.
	Attach(ctx *pulumi.Context, name string, backend netip.AddrPort, opts ...pulumi.ResourceOption) (pulumi.Resource, error)
}

// DriverArgs are what a driver knows of the cluster.
type DriverArgs struct {
	// Spec has its defaults filled in.
	Spec Spec
	// ClusterID is random, and stays for the cluster's life.
	ClusterID pulumi.StringOutput
	// Backends are all the addresses that a control plane has or will get in a roll. Under DHCP there are none.
	Backends pulumi.StringArrayOutput
	// Protect is for the resources whose loss would change the address. It follows Spec.DeletionProtection.
	Protect pulumi.ResourceOption

	foundation *Foundation
}

// Frontend is where a driver serves the API, on Spec.Endpoint.Port. Its hosts and names go into the API
// server's certificate, and cannot change while the cluster exists.
type Frontend struct {
	// Host is the address or DNS name that nodes use. It defaults to Spec.Endpoint.Host.
	Host pulumi.StringInput
	// PublicHost is the one in the kubeconfig, and the one that Slipway uses. It defaults to Host.
	PublicHost pulumi.StringInput
	// Names are any others that lead to the API.
	Names []pulumi.StringInput
	// TargetGroups are filled and emptied by Slipway as nodes join and leave.
	TargetGroups []TargetGroup
	// Resources must exist before the first API server starts.
	Resources []pulumi.Resource
}

// TargetGroup is one of AWS's, with IP targets. Slipway owns its list of targets.
type TargetGroup struct {
	ARN pulumi.StringInput
	// Pool is a worker pool's name, or ControlPlanePool.
	Pool string
	// API marks a group that serves the Kubernetes API. A node leaves it only while another is healthy.
	API bool
	// OutsideVPC says that the pool's addresses are not the VPC's own.
	OutsideVPC bool
}
