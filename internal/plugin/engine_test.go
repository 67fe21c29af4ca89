package plugin

import (
	"context"
	"errors"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	host "github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/slipway/slipway/internal/testutil/must"
)

var lossless = plugin.MarshalOptions{KeepUnknowns: true, KeepSecrets: true, KeepResources: true, KeepOutputValues: true}

// monitor is the engine's side of Construct. It records each resource, and gives it no outputs, as a first preview may.
type monitor struct {
	pulumirpc.UnimplementedResourceMonitorServer
	// failing is a type whose resources fail.
	failing string
	// stored has the outputs of resources that the calling program has declared, by URN.
	stored map[string]map[string]any

	mu       sync.Mutex
	declared []*pulumirpc.RegisterResourceRequest
}

func (*monitor) SupportsFeature(_ context.Context, req *pulumirpc.SupportsFeatureRequest) (*pulumirpc.SupportsFeatureResponse, error) {
	supported := map[string]bool{"secrets": true, "resourceReferences": true, "deletedWith": true, "aliasSpecs": true}
	return &pulumirpc.SupportsFeatureResponse{HasSupport: supported[req.GetId()]}, nil
}

func (m *monitor) RegisterResource(_ context.Context, req *pulumirpc.RegisterResourceRequest) (*pulumirpc.RegisterResourceResponse, error) {
	if req.GetType() == m.failing {
		return nil, errors.New("the resource has failed")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.declared = append(m.declared, req)
	return &pulumirpc.RegisterResourceResponse{Urn: urnOf(req.GetType(), req.GetName()), Id: req.GetName()}, nil
}

func (*monitor) RegisterResourceOutputs(context.Context, *pulumirpc.RegisterResourceOutputsRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

// Invoke answers the one function that reads a resource back. The others return nothing.
func (m *monitor) Invoke(_ context.Context, req *pulumirpc.ResourceInvokeRequest) (*pulumirpc.ResourceInvokeResponse, error) {
	result := map[string]any{}
	urn := req.GetArgs().GetFields()["urn"].GetStringValue()
	if req.GetTok() == "pulumi:pulumi:getResource" {
		result = map[string]any{"urn": urn, "id": "an-id", "state": m.stored[urn]}
	}
	fields, err := structpb.NewStruct(result)
	return &pulumirpc.ResourceInvokeResponse{Return: fields}, err
}

type silentEngine struct {
	pulumirpc.UnimplementedEngineServer
}

func (silentEngine) Log(context.Context, *pulumirpc.LogRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func urnOf(kind, name string) string { return "urn:pulumi:test::demo::" + kind + "::" + name }

// request is a preview of a component called "c", in a stack that says how to reach vCenter.
func request(t *testing.T, kind string, inputs map[string]any) *pulumirpc.ConstructRequest {
	t.Helper()
	fields, err := plugin.MarshalProperties(resource.NewPropertyMapFromMap(inputs), lossless)
	must.Succeed(t, err)
	return &pulumirpc.ConstructRequest{
		Project: "demo", Stack: "test", Type: kind, Name: "c", DryRun: true, Inputs: fields, Parallel: 8,
		Config: map[string]string{"vsphere:vsphereServer": "vc.example.test", "vsphere:user": "svc", "vsphere:password": "Blue7"},
	}
}

// construct fails the test if the plugin hangs.
func (m *monitor) construct(t *testing.T, req *pulumirpc.ConstructRequest) (resource.PropertyMap, error) {
	t.Helper()
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must.Succeed(t, err)
	engine := grpc.NewServer()
	pulumirpc.RegisterResourceMonitorServer(engine, m)
	pulumirpc.RegisterEngineServer(engine, silentEngine{})
	go func() { _ = engine.Serve(listener) }()
	t.Cleanup(engine.Stop)
	req.MonitorEndpoint = listener.Addr().String()
	client, err := host.NewHostClient(req.MonitorEndpoint)
	must.Succeed(t, err)

	var response *pulumirpc.ConstructResponse
	done := make(chan error, 1)
	go func() {
		var err error
		response, err = (&server{engine: client}).Construct(t.Context(), req)
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return nil, err
		}
	case <-time.After(time.Minute):
		t.Fatal("Construct did not return")
	}
	return plugin.UnmarshalProperties(response.GetState(), lossless)
}

// find returns the first resource of a type, and nil if there is none.
func (m *monitor) find(kind string) *pulumirpc.RegisterResourceRequest {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, declared := range m.declared {
		if declared.GetType() == kind {
			return declared
		}
	}
	return nil
}

// input returns the value at a path in the inputs of the first resource of a type.
func (m *monitor) input(t *testing.T, kind string, path ...any) resource.PropertyValue {
	t.Helper()
	inputs, err := plugin.UnmarshalProperties(m.find(kind).GetObject(), lossless)
	must.Succeed(t, err)
	value, found := resource.PropertyPath(path).Get(resource.NewProperty(inputs))
	if !found {
		t.Fatalf("%s has no input %v: %v", kind, path, inputs)
	}
	return value
}
