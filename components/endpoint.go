package components

import (
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/wire"
)

// EndpointArgs name the cluster whose Spec.Endpoint to serve.
type EndpointArgs struct {
	Foundation *Foundation
}

// Endpoint is the stable address of a cluster's API. kube-vip and keepalived run on the control plane
// nodes and an external one is the user's, so none of them has a resource of its own.
type Endpoint struct {
	pulumi.ResourceState

	// URL is the API's, as the kubeconfig has it.
	URL pulumi.StringOutput
	// Backends are all the addresses that a control plane has or will get in a roll. A load balancer can
	// list them once, on port 6443, and let /readyz choose. Under DHCP there are none.
	Backends pulumi.StringArrayOutput

	foundation *Foundation
}

// NewEndpoint declares a cluster's endpoint.
func NewEndpoint(ctx *pulumi.Context, name string, args *EndpointArgs, opts ...pulumi.ResourceOption) (*Endpoint, error) {
	if args == nil || args.Foundation == nil {
		return nil, errors.New("an Endpoint needs EndpointArgs.Foundation")
	}
	e := &Endpoint{foundation: args.Foundation}
	if err := ctx.RegisterComponentResource("slipway:index:Endpoint", name, e, append(opts, protection(args.Foundation.Spec))...); err != nil {
		return nil, err
	}
	e.URL = pulumi.String(args.Foundation.Spec.Endpoint.URL()).ToStringOutput()
	e.Backends = derive[pulumi.StringArrayOutput](args.Foundation.ledger, func(ledger wire.LedgerState) []string {
		backends := []string{}
		for _, address := range ledger.Plan.ControlPlaneBlock {
			backends = append(backends, address.String())
		}
		return backends
	})
	return e, ctx.RegisterResourceOutputs(e, pulumi.Map{"url": e.URL, "backends": e.Backends})
}
