package components_test

import (
	"context"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// previewer serves the test's engine over Pulumi's protocol, because the SDK's mocks drop every unknown value.
type previewer struct {
	pulumirpc.UnimplementedResourceMonitorServer
	engine *engine
}

var keepAll = plugin.MarshalOptions{KeepUnknowns: true, KeepSecrets: true}

// preview fails the test if the program hangs.
func (e *engine) preview(t *testing.T, program pulumi.RunFunc) error {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must.Succeed(t, err)
	server := grpc.NewServer()
	defer server.Stop()
	pulumirpc.RegisterResourceMonitorServer(server, previewer{engine: e})
	pulumirpc.RegisterEngineServer(server, silentLog{})
	go func() { _ = server.Serve(listener) }()

	done := make(chan error, 1)
	go func() {
		done <- pulumi.RunErr(program, func(info *pulumi.RunInfo) {
			address := listener.Addr().String()
			*info = pulumi.RunInfo{Project: "slipway", Stack: "test", Config: e.config, DryRun: true, MonitorAddr: address, EngineAddr: address}
		})
	}()
	select {
	case err := <-done:
		return err
	case <-time.After(time.Minute):
		t.Fatal("the preview did not end")
		return nil
	}
}

type silentLog struct {
	pulumirpc.UnimplementedEngineServer
}

func (silentLog) Log(context.Context, *pulumirpc.LogRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func (previewer) SupportsFeature(_ context.Context, in *pulumirpc.SupportsFeatureRequest) (*pulumirpc.SupportsFeatureResponse, error) {
	return &pulumirpc.SupportsFeatureResponse{HasSupport: in.GetId() != "outputValues"}, nil
}

func (previewer) RegisterResourceOutputs(context.Context, *pulumirpc.RegisterResourceOutputsRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func (p previewer) Invoke(_ context.Context, in *pulumirpc.ResourceInvokeRequest) (*pulumirpc.ResourceInvokeResponse, error) {
	args, err := plugin.UnmarshalProperties(in.GetArgs(), keepAll)
	if err != nil {
		return nil, err
	}
	answer, err := p.engine.Call(pulumi.MockCallArgs{Token: in.GetTok(), Args: args})
	if err != nil {
		return nil, err
	}
	encoded, err := plugin.MarshalProperties(answer, keepAll)
	return &pulumirpc.ResourceInvokeResponse{Return: encoded}, err
}

func (p previewer) RegisterResource(_ context.Context, in *pulumirpc.RegisterResourceRequest) (*pulumirpc.RegisterResourceResponse, error) {
	inputs, err := plugin.UnmarshalProperties(in.GetObject(), keepAll)
	if err != nil {
		return nil, err
	}
	args := pulumi.MockResourceArgs{TypeToken: in.GetType(), Name: in.GetName(), Inputs: inputs, Provider: in.GetProvider(), Custom: in.GetCustom(), RegisterRPC: in}
	if in.GetType() == string(resource.RootStackType) {
		return &pulumirpc.RegisterResourceResponse{Urn: string(resource.DefaultRootStackURN("test", "slipway"))}, nil
	}
	outputs, err := p.outputsOf(args)
	if err != nil {
		return nil, err
	}
	encoded, err := plugin.MarshalProperties(outputs, keepAll)
	return &pulumirpc.RegisterResourceResponse{Urn: urnOf(args), Id: args.Name, Object: encoded}, err
}

// outputsOf leaves all unknown for a resource that its provider cannot work out.
func (p previewer) outputsOf(args pulumi.MockResourceArgs) (resource.PropertyMap, error) {
	var isUnknown bool
	switch args.TypeToken {
	case wire.MachinePlanType:
		pending, err := wire.Convert[wire.Pending](revealed(args.Inputs["pending"]))
		if err != nil {
			return nil, err
		}
		isUnknown = slices.ContainsFunc(pending.Unknown, func(field string) bool { return !spec.CanPlanWithout(field) })
	case wire.MachineType, wire.NodeType, vmType, wire.APIEndpointType:
		isUnknown = args.Inputs.ContainsUnknowns()
	}
	if !isUnknown {
		_, outputs, err := p.engine.NewResource(args)
		return outputs, err
	}
	p.engine.mu.Lock()
	defer p.engine.mu.Unlock()
	p.engine.declared = append(p.engine.declared, args)
	return resource.PropertyMap{}, nil
}
