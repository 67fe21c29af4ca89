//go:build linux

package aws

import (
	"context"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

// translate rewrites the parts of a request about a resource, and returns where to send it.
func (p *Provider) translate(urn, token *string, properties ...*structpb.Struct) (kind, pulumirpc.ResourceProviderClient, error) {
	k, err := retype(urn, token)
	if err != nil {
		return k, nil, err
	}
	if err := k.toBridge(properties...); err != nil {
		return k, nil, err
	}
	bridge, err := p.bridge()
	return k, bridge, err
}

// Check validates inputs.
func (p *Provider) Check(ctx context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	k, bridge, err := p.translate(&req.Urn, &req.Type, req.Olds, req.News)
	if err != nil {
		return nil, err
	}
	response, err := bridge.Check(ctx, req)
	k.toOfficial(response.GetInputs())
	for _, failure := range response.GetFailures() {
		failure.Property = k.officialPath(failure.Property)
	}
	return response, err
}

// Diff plans a change.
func (p *Provider) Diff(ctx context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	k, bridge, err := p.translate(&req.Urn, &req.Type, req.Olds, req.News, req.OldInputs)
	if err != nil {
		return nil, err
	}
	rewrite(k.bridgedPath, req.IgnoreChanges)
	response, err := bridge.Diff(ctx, req)
	if err != nil {
		return nil, err
	}
	rewrite(k.officialPath, response.Diffs, response.Replaces, response.Stables)
	detailed := map[string]*pulumirpc.PropertyDiff{}
	for path, diff := range response.DetailedDiff {
		detailed[k.officialPath(path)] = diff
	}
	response.DetailedDiff = detailed
	return response, nil
}

// Create makes a resource.
func (p *Provider) Create(ctx context.Context, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	k, bridge, err := p.translate(&req.Urn, &req.Type, req.Properties)
	if err != nil {
		return nil, err
	}
	response, err := bridge.Create(ctx, req)
	k.toOfficial(response.GetProperties())
	return response, err
}

// Read refreshes a resource.
func (p *Provider) Read(ctx context.Context, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	k, bridge, err := p.translate(&req.Urn, &req.Type, req.Properties, req.Inputs)
	if err != nil {
		return nil, err
	}
	response, err := bridge.Read(ctx, req)
	k.toOfficial(response.GetProperties(), response.GetInputs())
	return response, err
}

// Update changes a resource in place.
func (p *Provider) Update(ctx context.Context, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	k, bridge, err := p.translate(&req.Urn, &req.Type, req.Olds, req.News, req.OldInputs)
	if err != nil {
		return nil, err
	}
	rewrite(k.bridgedPath, req.IgnoreChanges)
	response, err := bridge.Update(ctx, req)
	k.toOfficial(response.GetProperties())
	return response, err
}

// Delete removes a resource.
func (p *Provider) Delete(ctx context.Context, req *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	_, bridge, err := p.translate(&req.Urn, &req.Type, req.Properties, req.OldInputs)
	if err != nil {
		return nil, err
	}
	return bridge.Delete(ctx, req)
}
