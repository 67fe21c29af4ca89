//go:build linux

// Package aws stands in for Pulumi's AWS plugin. That plugin is Terraform's AWS provider behind a bridge, and so
// is this one: it only translates between the official names and those of Pulumi's dynamic bridge.
package aws

import (
	"context"
	"sync"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
)

const version = "6.83.4"

// Provider is the ResourceProvider service.
type Provider struct {
	pulumirpc.UnimplementedResourceProviderServer

	// bridge starts at its first use, since the engine also starts plugins only to ask their version.
	bridge func() (pulumirpc.ResourceProviderClient, error)
}

// NewProvider returns a provider whose bridge logs to the engine at the given address.
func NewProvider(engine string) *Provider {
	return &Provider{bridge: sync.OnceValues(func() (pulumirpc.ResourceProviderClient, error) { return startBridge(engine) })}
}

// GetPluginInfo reports the release that is imitated.
func (*Provider) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: version}, nil
}

// Cancel lets running operations finish.
func (*Provider) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

// CheckConfig leaves the checking to Configure, where the Terraform provider does it.
func (*Provider) CheckConfig(_ context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	return &pulumirpc.CheckResponse{Inputs: req.GetNews()}, nil
}

// DiffConfig replaces the provider, and with it every resource, when the region changes. The engine finds other changes.
func (*Provider) DiffConfig(_ context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	const region = "region"
	if old := req.GetOlds().GetFields()[region]; old != nil && !proto.Equal(old, req.GetNews().GetFields()[region]) {
		return &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_SOME, Diffs: []string{region}, Replaces: []string{region}}, nil
	}
	return &pulumirpc.DiffResponse{}, nil
}

// Configure hands the region and credentials on.
func (p *Provider) Configure(ctx context.Context, req *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	if err := configuration.toBridge(req.GetArgs()); err != nil {
		return nil, err
	}
	bridge, err := p.bridge()
	if err != nil {
		return nil, err
	}
	return bridge.Configure(ctx, req)
}

// Invoke runs a lookup.
func (p *Provider) Invoke(ctx context.Context, req *pulumirpc.InvokeRequest) (*pulumirpc.InvokeResponse, error) {
	k, ok := functions[req.GetTok()]
	if !ok {
		return nil, notModelled(req.GetTok())
	}
	req.Tok = k.functionToken()
	bridge, err := p.bridge()
	if err != nil {
		return nil, err
	}
	return bridge.Invoke(ctx, req)
}
