package components

import (
	"net/netip"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// EndpointDriver declares one type of endpoint. The type custom takes yours. A driver may also be a Validator, a
// NodeConfigurer, an Immutable, an Inspector and an Attacher, whose methods are called in that order around Provision.
type EndpointDriver interface {
	// Provision declares what serves the API, with opts on each resource. No VM waits for it, so it can be slow.
	Provision(ctx *pulumi.Context, name string, args *DriverArgs, opts ...pulumi.ResourceOption) (*Frontend, error)
}

// Validator is an EndpointDriver that checks the settings before anything is declared.
type Validator interface {
	// Validate returns mistakes that are reported with all the others. The settings have their defaults, and may have
	// other mistakes. A problem with a field that already has one, or that a preview does not know yet, is left out.
	Validate(settings Spec) Problems
}

// NodeConfigurer is an EndpointDriver that needs something on each control plane node, such as a static pod.
type NodeConfigurer interface {
	// ConfigureNodes is called only for settings without mistakes. When it returns something else than before, the
	// control plane is rolled.
	ConfigureNodes(settings Spec) (NodeConfig, error)
}

// NodeConfig follows the control plane's own files and commands, and is secret and delivered as they are.
type NodeConfig struct {
	Files []File
	// PreKubeadmCommands and PostKubeadmCommands are scripts for sh, run as root. One that fails, fails the join.
	PreKubeadmCommands, PostKubeadmCommands []Text
}

// Immutable is an EndpointDriver with settings of its own that cannot change while the cluster exists.
type Immutable interface {
	// ImmutableSettings returns them by name. They are stored in state in the clear, and an update that changes one is
	// refused before any change. A name can be added or left out at any time.
	ImmutableSettings() map[string]string
}

// Inspector is an EndpointDriver that checks the settings against another system, such as an AWS account.
type Inspector interface {
	// Inspect declares nothing. It comes before any hook, balancer or VM, so its error leaves nothing behind.
	Inspect(ctx *pulumi.Context, args *DriverArgs) error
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

	// VSphereProvider is the one of the cluster's VMs, for a driver that declares balancer VMs of its own.
	VSphereProvider pulumi.ProviderResource

	awsProvider func() (pulumi.ProviderResource, error)
}

// AWSProvider returns the provider that has the region and the credentials with which Slipway sets target groups. It is
// declared at the first call, unless the cluster has one already.
func (args *DriverArgs) AWSProvider() (pulumi.ProviderResource, error) { return args.awsProvider() }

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
	// Members lets Slipway do the same with any other balancer. It cannot be combined with TargetGroups.
	Members *MemberCommands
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

// MemberCommands admit a node to a balancer once it serves, and withdraw it before it is drained. The first control plane
// is admitted before it starts, since kubeadm reaches it through the balancer.
//
// Each is a program and its arguments. Slipway's provider runs them one at a time, without a shell, in the program's
// working directory, with the variables SLIPWAY_POOL and SLIPWAY_ADDRESS. They are not stored in state, and a destroy runs
// none of them.
type MemberCommands struct {
	// List prints the pool's members, one address to a line. Slipway withdraws any that is not one of this cluster's
	// machines. The word down after an address says that its health check fails. List also runs in previews.
	List []string
	// Admit adds the address, and must succeed if it is there already.
	Admit []string
	// Withdraw takes the address out, and must succeed if it is draining already. Slipway waits until List lacks it.
	Withdraw []string
	// Env has further variables. Credentials belong here, since these values are kept out of errors.
	Env pulumi.StringMap
	// Pools are those whose nodes are members. It defaults to ControlPlanePool alone.
	Pools []string
	// Timeout bounds each command, and each wait for List to change. It defaults to 5 minutes.
	Timeout time.Duration
}
