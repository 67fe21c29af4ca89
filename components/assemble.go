package components

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/inputs"
)

// An endpoint needs the control plane's addresses, and the control plane needs the endpoint. So when each has settings of
// its own, the ControlPlane declares the Foundation from both, and the Endpoint's resources follow that.

// unclaimedEndpoint is an Endpoint that no ControlPlane has been given yet.
type unclaimedEndpoint struct {
	name     string
	args     EndpointArgs
	deadline *time.Timer
	// provisioned resolves the outputs that the program already holds, and failed rejects them.
	provisioned func()
	failed      func(error)
}

func (e *Endpoint) awaitControlPlane(ctx *pulumi.Context, name string, args EndpointArgs) {
	url, resolveURL, rejectURL := ctx.NewOutput()
	backends, resolveBackends, rejectBackends := ctx.NewOutput()
	e.URL = url.ApplyT(func(value any) string { return value.(string) }).(pulumi.StringOutput)
	e.Backends = backends.ApplyT(func(value any) []string { return value.([]string) }).(pulumi.StringArrayOutput)
	unclaimed := &unclaimedEndpoint{name: name, args: args}
	unclaimed.provisioned = func() {
		resolveURL(e.URL)
		resolveBackends(e.Backends)
	}
	unclaimed.failed = func(err error) {
		rejectURL(err)
		rejectBackends(err)
	}
	unclaimed.deadline = time.AfterFunc(compositionDeadline, func() {
		unclaimed.failed(fmt.Errorf("no ControlPlane was given the Endpoint %s within %s; pass it in ControlPlaneArgs.Endpoint", name, compositionDeadline))
	})
	e.unclaimed = unclaimed
}

// foundationOf returns the Foundation that the arguments name, or declares one.
func (args *ControlPlaneArgs) foundationOf(ctx *pulumi.Context, name string, opts []pulumi.ResourceOption) (*Foundation, error) {
	switch {
	case args == nil || args.Endpoint == nil:
		return nil, errors.New("a ControlPlane needs ControlPlaneArgs.Endpoint")
	case args.Foundation == nil:
		return args.declareFoundation(ctx, name, opts)
	case args.Endpoint.foundation != args.Foundation:
		return nil, errors.New("a ControlPlane with ControlPlaneArgs.Foundation needs an Endpoint made from it")
	case args.Cluster != nil || len(inputs.Collect(args)) > 0:
		return nil, errors.New("a ControlPlane with ControlPlaneArgs.Foundation has its settings from there; move them to FoundationArgs.ControlPlane")
	}
	return args.Foundation, nil
}

func (args *ControlPlaneArgs) declareFoundation(ctx *pulumi.Context, name string, opts []pulumi.ResourceOption) (*Foundation, error) {
	endpoint := args.Endpoint.unclaimed
	if endpoint == nil || !endpoint.deadline.Stop() {
		return nil, errors.New("a ControlPlane without ControlPlaneArgs.Foundation needs an Endpoint with settings of its own, declared just before it and given to no other")
	}
	whole := *cmp.Or(args.Cluster, &ClusterArgs{})
	if whole.Endpoint != nil || whole.ControlPlane != nil {
		err := errors.New("ControlPlaneArgs.Cluster has an Endpoint or a ControlPlane; give those settings to the components themselves")
		endpoint.failed(err)
		return nil, err
	}
	whole.Endpoint, whole.ControlPlane = &endpoint.args, args
	f, err := NewFoundation(ctx, name, &whole, opts...)
	if err == nil {
		err = args.Endpoint.provision(ctx, endpoint.name, f)
	}
	if err != nil {
		endpoint.failed(err)
		return nil, err
	}
	endpoint.provisioned()
	return f, nil
}
