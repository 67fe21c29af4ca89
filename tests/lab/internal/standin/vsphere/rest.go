package vsphere

import (
	"context"
	"errors"
	"net/url"

	"github.com/vmware/govmomi/vapi/library"
	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vapi/tags"
	vapi "github.com/vmware/govmomi/vapi/vcenter"
	"github.com/vmware/govmomi/vim25"
)

// This file has what goes through vCenter's REST API: content libraries and tags.

func loginREST(client *vim25.Client, user *url.Userinfo) (*rest.Client, error) {
	if !client.IsVC() {
		return nil, errors.New("this needs vCenter, and the server is an ESXi host")
	}
	ctx, cancel := context.WithTimeout(context.Background(), loginTimeout)
	defer cancel()
	api := rest.NewClient(client)
	return api, api.Login(ctx, user)
}

// isLibraryItem takes any failure for a no, as the official plugin does.
func (v vcenter) isLibraryItem(ctx context.Context, id string) bool {
	api, err := v.rest()
	if err == nil {
		_, err = library.NewManager(api).GetLibraryItem(ctx, id)
	}
	return err == nil
}

// deploy models items of the type ovf.
func (v vcenter) deploy(ctx context.Context, m machine) (liveVM, error) {
	api, err := v.rest()
	if err != nil {
		return liveVM{}, err
	}
	folder, err := v.folder(ctx, m)
	if err != nil {
		return liveVM{}, err
	}
	spec := vapi.DeploymentSpec{
		Name: m.Name, Annotation: m.Annotation, DefaultDatastoreID: m.DatastoreID, AcceptAllEULA: true, StorageProfileID: m.StoragePolicyID,
	}
	for _, n := range m.NICs {
		spec.NetworkMappings = append(spec.NetworkMappings, vapi.NetworkMapping{Key: n.OVFMapping, Value: n.NetworkID})
	}
	ref, err := vapi.NewManager(api).DeployLibraryItem(ctx, m.Clone.TemplateUUID, vapi.Deploy{
		DeploymentSpec: spec,
		Target:         vapi.Target{ResourcePoolID: m.ResourcePoolID, HostID: m.HostID, FolderID: folder.Reference().Value},
	})
	if err != nil {
		return liveVM{}, err
	}
	return v.loadVM(ctx, *ref)
}

func (v vcenter) tag(ctx context.Context, vm liveVM, ids []string) error {
	for _, id := range ids {
		api, err := v.rest()
		if err != nil {
			return err
		}
		if err := tags.NewManager(api).AttachTag(ctx, id, vm); err != nil {
			return err
		}
	}
	return nil
}
