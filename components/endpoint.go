package components

import (
	"errors"
	"net/netip"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/config/inputs"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
)

// Endpoint is the stable address of a cluster's API, and whatever serves it.
type Endpoint struct {
	pulumi.ResourceState

	// URL is the API's, as the kubeconfig has it.
	URL pulumi.StringOutput
	// Backends are all the addresses that a control plane has or will get in a roll. A load balancer can
	// list them once, on port 6443, and let /readyz choose. Under DHCP there are none.
	Backends pulumi.StringArrayOutput

	foundation  *Foundation
	apiEndpoint *apiEndpointResource
	// unclaimed is set until a ControlPlane takes an endpoint that has settings of its own.
	unclaimed *unclaimedEndpoint
	// ready is what must be there before anything talks to the cluster.
	ready []pulumi.Resource
}

// NewEndpoint declares a cluster's endpoint. One with settings of its own serves the ControlPlane that is given it.
func NewEndpoint(ctx *pulumi.Context, name string, args *EndpointArgs, opts ...pulumi.ResourceOption) (*Endpoint, error) {
	if args == nil || (args.Foundation == nil) == (len(inputs.Collect(args)) == 0) {
		return nil, errors.New("an Endpoint needs either settings of its own, such as a Host, or EndpointArgs.Foundation")
	}
	e := &Endpoint{}
	if err := ctx.RegisterComponentResource("slipway:index:Endpoint", name, e, opts...); err != nil {
		return nil, err
	}
	if args.Foundation == nil {
		e.awaitControlPlane(ctx, name, *args)
		return e, nil
	}
	if err := e.provision(ctx, name, args.Foundation); err != nil {
		return nil, err
	}
	return e, nil
}

// provision declares what serves the endpoint.
func (e *Endpoint) provision(ctx *pulumi.Context, name string, f *Foundation) error {
	e.foundation, e.Backends = f, f.driverArgs.Backends
	own := []pulumi.ResourceOption{pulumi.Parent(e), pulumi.DependsOn(f.ready)}
	served, err := f.driver.Provision(ctx, name, new(f.driverArgs), slices.Clone(own)...)
	if err != nil {
		return err
	}
	if served == nil {
		return errors.New("the endpoint's driver returned no Frontend")
	}
	properties, err := served.inputs(f.Spec)
	if err != nil {
		return err
	}
	e.apiEndpoint = &apiEndpointResource{}
	err = register(ctx, wire.APIEndpointType, name, properties, e.apiEndpoint,
		append(own, pulumi.Provider(f.lifecycle), protection(f.Spec), pulumi.DependsOn(served.Resources), f.attachments(ctx, name, own))...)
	if err != nil {
		return err
	}
	e.URL = e.apiEndpoint.URL
	e.ready, err = f.hooks.EndpointAvailable.run(ctx, Stage{Foundation: f, Endpoint: e}, e.apiEndpoint)
	if err != nil {
		return err
	}
	return ctx.RegisterResourceOutputs(e, pulumi.Map{"url": e.URL, "backends": e.Backends})
}

// attachments are named for their addresses. Named for slots, an old one's late deletion would take its
// successor at the same address out too.
func (f *Foundation) attachments(ctx *pulumi.Context, name string, opts []pulumi.ResourceOption) pulumi.ResourceOption {
	attacher, ok := f.driver.(Attacher)
	if !ok {
		return pulumi.Composite()
	}
	opts = slices.Clone(opts)
	return pulumi.DependsOnInputs(pulumix.ApplyErr(f.machinePlan, func(machinePlan wire.MachinePlanState) (attached []pulumi.Resource, err error) {
		for _, address := range machinePlan.Plan.ControlPlaneBlock {
			resource, err := attacher.Attach(ctx, name+"-"+address.String(), netip.AddrPortFrom(address, spec.APIServerPort), slices.Clone(opts)...)
			if err != nil {
				return nil, err
			}
			attached = append(attached, resource)
		}
		return attached, nil
	}).Untyped().(pulumi.ResourceArrayOutput))
}

// inputs are a wire.APIEndpointInputs.
func (f Frontend) inputs(cluster Spec) (_ pulumi.Map, err error) {
	inputs := pulumi.Map{"name": pulumi.String(cluster.Name)}
	// The provider takes note of these and drops them, so they are never a change.
	if len(cluster.Replace) > 0 {
		inputs[spec.ReplaceField] = pulumi.ToStringArray(cluster.Replace)
	}
	if len(cluster.AllowVolumeLoss) > 0 {
		inputs[spec.VolumeLossField] = pulumi.ToStringArray(cluster.AllowVolumeLoss)
	}
	if cluster.IsHosted() {
		return inputs, nil
	}
	if f.Host == nil {
		f.Host = pulumi.String(cluster.Endpoint.Host)
	}
	if f.PublicHost == nil {
		f.PublicHost = f.Host
	}
	inputs["front"] = pulumi.Map{"host": f.Host, "publicHost": f.PublicHost, "port": pulumi.Int(cluster.Endpoint.Port), "names": pulumi.StringArray(f.Names)}
	groups := pulumi.MapArray{}
	for _, group := range f.TargetGroups {
		groups = append(groups, pulumi.Map{
			"arn": group.ARN, "pool": pulumi.String(group.Pool), "api": pulumi.Bool(group.API), "outsideVpc": pulumi.Bool(group.OutsideVPC),
		})
	}
	inputs["targetGroups"] = groups
	if f.Members == nil {
		return inputs, nil
	}
	if len(f.TargetGroups) > 0 {
		return nil, errors.New("the endpoint's driver returned both Frontend.TargetGroups and Frontend.Members; keep one")
	}
	inputs[wire.MembersField], err = f.Members.input(cluster)
	return inputs, err
}
