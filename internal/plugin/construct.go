package plugin

import (
	"context"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	host "github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/slipway/slipway/internal/provider/wire"
)

// constructor declares a component, and returns it with the outputs that the schema lists.
type constructor func(ctx *pulumi.Context, name string, given property.Map, opts pulumi.ResourceOption) (pulumi.Resource, pulumi.Map, error)

var constructors = map[string]constructor{wire.ClusterType: newCluster, wire.WorkerPoolType: newWorkerPool}

// Construct returns once the engine is done with all of the component's resources.
func (s *server) Construct(ctx context.Context, req *pulumirpc.ConstructRequest) (*pulumirpc.ConstructResponse, error) {
	construct, found := constructors[req.GetType()]
	if !found {
		return nil, fmt.Errorf("pulumi-resource-slipway %s has no component %s; generate the SDK again with `pulumi package add`", version(), req.GetType())
	}
	// The SDK's own ways to read the inputs make one output of a whole block.
	given, err := plugin.UnmarshalProperties(req.GetInputs(),
		plugin.MarshalOptions{KeepUnknowns: true, KeepSecrets: true, KeepResources: true, KeepOutputValues: true})
	if err != nil {
		return nil, err
	}
	req.Dependencies = allDependencies(req)
	return host.Construct(ctx, req, s.engine.EngineConn(),
		func(ctx *pulumi.Context, _, name string, _ host.ConstructInputs, opts pulumi.ResourceOption) (*host.ConstructResult, error) {
			component, outputs, err := construct(ctx, name, resource.FromResourcePropertyMap(given), opts)
			if err != nil {
				return nil, err
			}
			return &host.ConstructResult{URN: component.URN(), State: outputs}, nil
		})
}

// allDependencies adds the resources that the inputs come from, so that a cluster is deleted before what it was put in.
func allDependencies(req *pulumirpc.ConstructRequest) []string {
	urns := slices.Clone(req.GetDependencies())
	for _, input := range req.GetInputDependencies() {
		urns = append(urns, input.GetUrns()...)
	}
	slices.Sort(urns)
	return slices.Compact(urns)
}
