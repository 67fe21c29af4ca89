// Package vsphere stands in for Pulumi's vSphere plugin. It manages virtual machines and their folders.
//
// It keeps the official plugin's dangerous habits on purpose: it reboots in place, detaches disks that it does not
// know, destroys attached ones and never logs out. An input that it does not model is refused rather than ignored.
package vsphere

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/emptypb"
)

const (
	version     = "4.17.0"
	machineType = "vsphere:index/virtualMachine:VirtualMachine"
)

// Provider is the ResourceProvider service. The engine configures it before any call about a resource.
type Provider struct {
	pulumirpc.UnimplementedResourceProviderServer

	vcenter vcenter
}

// GetPluginInfo reports the release that is imitated.
func (*Provider) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: version}, nil
}

// Cancel does nothing: the official plugin also lets running operations finish.
func (*Provider) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

// Check validates the inputs offline and records the defaults among them.
func (*Provider) Check(_ context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	kind := resource.URN(req.GetUrn()).Type()
	fields, modelled := map[tokens.Type]schema{machineType: machineSchema, folderType: folderSchema}[kind]
	if !modelled {
		return nil, fmt.Errorf("the stand-in vSphere plugin does not model %s", kind)
	}
	inputs, err := unmarshal(req.GetNews())
	if err != nil {
		return nil, err
	}
	failures := fields.check("", inputs)
	checked, err := marshal(inputs)
	return &pulumirpc.CheckResponse{Inputs: checked, Failures: failures}, err
}

// Diff compares the inputs with the state, not with the old inputs, so it sees whatever a refresh found.
func (p *Provider) Diff(_ context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	if isFolder(req.GetUrn()) {
		return diffFolder(req)
	}
	c, err := p.planChange(req.GetOlds(), req.GetNews(), req.GetIgnoreChanges())
	if err != nil {
		return nil, err
	}
	response := &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE, HasDetailedDiff: true}
	if len(c.changed) == 0 {
		return response, nil
	}
	response.Changes = pulumirpc.DiffResponse_DIFF_SOME
	response.Diffs = slices.Sorted(maps.Keys(c.changed))
	response.DetailedDiff = map[string]*pulumirpc.PropertyDiff{}
	for name := range c.changed {
		response.DetailedDiff[name] = &pulumirpc.PropertyDiff{Kind: pulumirpc.PropertyDiff_UPDATE}
	}
	if from, to := orZero(c.from.Clone), orZero(c.to.Clone); from.TemplateUUID != to.TemplateUUID || from.Linked != to.Linked {
		response.DetailedDiff["clone"].Kind = pulumirpc.PropertyDiff_UPDATE_REPLACE
		response.Replaces = []string{"clone"}
		// Because the name is explicit, and whether or not it changes too.
		response.DeleteBeforeReplace = true
	}
	return response, nil
}

// Create checks the inputs against the template, also in a preview, and makes the VM.
func (p *Provider) Create(ctx context.Context, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, operationTimeout)
	defer cancel()

	if isFolder(req.GetUrn()) {
		return p.vcenter.createFolder(ctx, req)
	}
	c, err := p.planChange(nil, req.GetProperties(), nil)
	if err != nil {
		return nil, err
	}
	if err := p.vcenter.checkTemplate(ctx, c.to); err != nil {
		return nil, err
	}
	if req.GetPreview() {
		for _, name := range []resource.PropertyKey{"uuid", "moid"} {
			c.planned[name] = resource.MakeComputed(resource.NewProperty(""))
		}
		outputs, err := marshal(c.planned)
		return &pulumirpc.CreateResponse{Properties: outputs}, err
	}

	created, failure := p.vcenter.create(ctx, c.to)
	if created.UUID == "" {
		return nil, failure
	}
	outputs, err := created.marshal()
	if err != nil {
		return nil, errors.Join(failure, err)
	}
	if failure != nil {
		// The VM exists, so the engine must record it, and will retry with an update.
		return nil, rpcerror.WithDetails(rpcerror.New(codes.Unknown, failure.Error()),
			&pulumirpc.ErrorResourceInitFailed{Id: created.UUID, Properties: outputs, Reasons: []string{failure.Error()}})
	}
	return &pulumirpc.CreateResponse{Id: created.UUID, Properties: outputs}, nil
}

// Read refreshes both the state and the recorded inputs.
func (p *Provider) Read(ctx context.Context, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, operationTimeout)
	defer cancel()

	if isFolder(req.GetUrn()) {
		return p.vcenter.readFolder(ctx, req)
	}
	known, err := unmarshalMachine(req.GetProperties())
	if err != nil {
		return nil, err
	}
	if known.UUID == "" {
		return nil, errors.New("the stand-in vSphere plugin does not model imports")
	}
	found, err := p.vcenter.read(ctx, known)
	if errors.Is(err, errNoMachine) {
		return &pulumirpc.ReadResponse{}, nil
	}
	if err != nil {
		return nil, err
	}

	state, err := found.properties()
	if err != nil {
		return nil, err
	}
	inputs, err := unmarshal(req.GetInputs())
	if err != nil {
		return nil, err
	}
	response := &pulumirpc.ReadResponse{Id: found.UUID}
	response.Inputs, err = marshal(refreshInputs(inputs, state))
	if err != nil {
		return nil, err
	}
	response.Properties, err = marshal(state)
	return response, err
}

// Update changes the VM in place.
func (p *Provider) Update(ctx context.Context, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, operationTimeout)
	defer cancel()

	c, err := p.planChange(req.GetOlds(), req.GetNews(), req.GetIgnoreChanges())
	if err != nil {
		return nil, err
	}
	if req.GetPreview() {
		outputs, err := marshal(c.planned)
		return &pulumirpc.UpdateResponse{Properties: outputs}, err
	}
	updated, err := p.vcenter.update(ctx, c)
	if err != nil {
		return nil, err
	}
	outputs, err := updated.marshal()
	return &pulumirpc.UpdateResponse{Properties: outputs}, err
}

// Delete destroys the VM, and fails if it is already gone.
func (p *Provider) Delete(ctx context.Context, req *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	ctx, cancel := context.WithTimeout(ctx, operationTimeout)
	defer cancel()

	if isFolder(req.GetUrn()) {
		return &emptypb.Empty{}, p.vcenter.deleteFolder(ctx, req.GetId())
	}
	known, err := unmarshalMachine(req.GetProperties())
	if err != nil {
		return nil, err
	}
	return &emptypb.Empty{}, p.vcenter.destroy(ctx, known)
}
