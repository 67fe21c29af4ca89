package vsphere

import (
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
)

// A folder of VMs, and the datacenter's ID that it needs, are for programs that put a cluster in one.
const (
	folderType         = "vsphere:index/folder:Folder"
	datacenterFunction = "vsphere:index/getDatacenter:getDatacenter"
)

var folderSchema = schema{
	"path":         {absent: emptyText, required: true},
	"type":         {absent: emptyText, required: true, problem: oneOf("vm")},
	"datacenterId": {absent: emptyText, required: true},
}

func isFolder(urn string) bool { return urn != "" && resource.URN(urn).Type() == folderType }

// Invoke looks a datacenter up by its name.
func (p *Provider) Invoke(ctx context.Context, req *pulumirpc.InvokeRequest) (*pulumirpc.InvokeResponse, error) {
	if req.GetTok() != datacenterFunction {
		return nil, fmt.Errorf("%s %s", req.GetTok(), notModelled)
	}
	ctx, cancel := context.WithTimeout(ctx, operationTimeout)
	defer cancel()

	name := req.GetArgs().GetFields()["name"].GetStringValue()
	datacenter, err := find.NewFinder(p.vcenter.client).DatacenterOrDefault(ctx, name)
	if err != nil {
		return nil, err
	}
	result, err := structpb.NewStruct(map[string]any{"id": datacenter.Reference().Value, "name": name})
	return &pulumirpc.InvokeResponse{Return: result}, err
}

func diffFolder(req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	for name := range folderSchema {
		if !proto.Equal(req.GetOlds().GetFields()[string(name)], req.GetNews().GetFields()[string(name)]) {
			return nil, fmt.Errorf("changing a folder's %s %s", name, notModelled)
		}
	}
	return &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE}, nil
}

// createFolder makes no parent, like the official plugin.
func (v vcenter) createFolder(ctx context.Context, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	response := &pulumirpc.CreateResponse{Properties: req.GetProperties()}
	if req.GetPreview() {
		return response, nil
	}
	inputs := req.GetProperties().GetFields()
	datacenter, err := find.InventoryPath(ctx, v.client, types.ManagedObjectReference{Type: "Datacenter", Value: inputs["datacenterId"].GetStringValue()})
	if err != nil {
		return nil, err
	}
	whole := path.Join(datacenter, "vm", inputs["path"].GetStringValue())
	parent, err := find.NewFinder(v.client).Folder(ctx, path.Dir(whole))
	if err != nil {
		return nil, err
	}
	created, err := parent.CreateFolder(ctx, path.Base(whole))
	if err != nil {
		return nil, err
	}
	response.Id = created.Reference().Value
	return response, nil
}

func (v vcenter) folderByID(id string) *object.Folder {
	return object.NewFolder(v.client, types.ManagedObjectReference{Type: "Folder", Value: id})
}

// readFolder notices only that a folder is gone.
func (v vcenter) readFolder(ctx context.Context, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	_, err := v.folderByID(req.GetId()).ObjectName(ctx)
	if fault.Is(err, &types.ManagedObjectNotFound{}) {
		return &pulumirpc.ReadResponse{}, nil
	}
	return &pulumirpc.ReadResponse{Id: req.GetId(), Inputs: req.GetInputs(), Properties: req.GetProperties()}, err
}

// deleteFolder refuses one that holds anything, like the official plugin.
func (v vcenter) deleteFolder(ctx context.Context, id string) error {
	folder := v.folderByID(id)
	children, err := folder.Children(ctx)
	if err != nil {
		return err
	}
	if len(children) > 0 {
		return errors.New("the folder is not empty")
	}
	return await(ctx)(folder.Destroy(ctx))
}
