package vcenter

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/vmware/govmomi/nfc"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/ovf"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/clients/ova"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

func upload(
	ctx context.Context, client *vim25.Client, archive *ova.Archive, mark importMark, template machine.Template, staging machine.Staging,
) (*object.VirtualMachine, error) {
	pool := object.NewResourcePool(client, reference("ResourcePool", staging.ResourcePoolID))
	settings := types.OvfCreateImportSpecParams{EntityName: mark.Name, DiskProvisioning: "thin"}
	settings.Locale = "US"
	// It has been read once already.
	if envelope, _ := ovf.Unmarshal(bytes.NewReader(archive.Descriptor)); envelope.Network != nil {
		for _, network := range envelope.Network.Networks {
			mapping := types.OvfNetworkMapping{Name: network.Name}
			mapping.Network.FromString(staging.Network)
			settings.NetworkMapping = append(settings.NetworkMapping, mapping)
		}
	}
	plan, err := ovf.NewManager(client).CreateImportSpec(ctx, string(archive.Descriptor),
		pool, reference("Datastore", staging.DatastoreID), &settings)
	if err != nil {
		return nil, err
	}
	made, isVM := plan.ImportSpec.(*types.VirtualMachineImportSpec)
	if len(plan.Error) > 0 {
		return nil, errors.New("vSphere refuses its descriptor: " + plan.Error[0].LocalizedMessage)
	}
	if !isVM {
		return nil, errors.New("vSphere makes no single VM of it")
	}
	config := &made.ConfigSpec
	config.GuestId = template.GuestID
	config.Firmware = template.Firmware
	config.Version = fmt.Sprintf("vmx-%d", template.Hardware)
	config.VAppConfig = nil
	config.Annotation = "Imported by Slipway, which deletes it when no pool uses it."
	config.ExtraConfig = append(config.ExtraConfig, mark.option()...)
	// Other pools clone it onto hosts that may lack this pool's network.
	config.DeviceChange = slices.DeleteFunc(config.DeviceChange, func(change types.BaseVirtualDeviceConfigSpec) bool {
		return isAdapter(change.GetVirtualDeviceConfigSpec().Device)
	})

	var host *object.HostSystem
	if staging.HostID != "" {
		host = object.NewHostSystem(client, reference("HostSystem", staging.HostID))
	}
	lease, err := pool.ImportVApp(ctx, made, object.NewFolder(client, reference("Folder", staging.FolderID)), host)
	if err != nil {
		return nil, err
	}
	info, err := lease.Wait(ctx, plan.FileItem)
	if err == nil {
		err = send(ctx, client, lease, info, archive)
	}
	if err != nil {
		// Aborting removes the VM. If that fails too, the next import does.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), connectTimeout)
		defer cancel()
		_ = lease.Abort(ctx, nil)
		return nil, err
	}
	return object.NewVirtualMachine(client, info.Entity), lease.Complete(ctx)
}

func send(ctx context.Context, client *vim25.Client, lease *nfc.Lease, info *nfc.LeaseInfo, archive *ova.Archive) error {
	if err := trustHosts(client, info); err != nil {
		return err
	}
	updater := lease.StartUpdater(ctx, info)
	defer updater.Done()
	// The session's own client gives up on a request long before a disk is through.
	patient := *client
	patient.Client = client.NewServiceClient(vim25.Path, vim25.Namespace)
	missing := slices.Clone(info.Items)
	err := archive.Each(func(name string, size int64, content io.Reader) error {
		i := slices.IndexFunc(missing, func(item nfc.FileItem) bool { return path.Clean(item.Path) == name })
		if i < 0 {
			return nil
		}
		item := missing[i]
		missing = slices.Delete(missing, i, i+1)
		if err := nfc.NewLease(&patient, lease.Reference()).Upload(ctx, item, content, soap.Upload{ContentLength: size}); err != nil {
			return uploadProblem(item.URL.Host, err)
		}
		return nil
	})
	if err == nil && len(missing) > 0 {
		return spec.Problem{Message: "lacks the file " + missing[0].Path, Remedy: "get it anew"}
	}
	return err
}

// trustHosts takes vCenter's word for its hosts. govmomi knows only the lease's thumbprint, and vSphere 9 may give
// the certificate in its place.
func trustHosts(client *vim25.Client, info *nfc.LeaseInfo) error {
	for _, device := range info.DeviceUrl {
		block, _ := pem.Decode([]byte(device.SslCertificate))
		if block == nil {
			continue
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return fmt.Errorf("reading the host's certificate: %w", err)
		}
		address, err := client.ParseURL(device.Url)
		if err != nil {
			return err
		}
		client.SetThumbprint(address.Host, soap.ThumbprintSHA256(certificate))
	}
	return nil
}

// uploadProblem is not retried, since the usual cause is a host that cannot be reached from here.
func uploadProblem(host string, err error) spec.Problem {
	remedy := "let this machine reach the host's port 443, or use a content library"
	if _, untrusted := certificateProblem(err); untrusted {
		remedy = "give the CA of vCenter and its hosts as vcenter.ca, or use a content library"
	}
	return spec.Problem{Message: fmt.Sprintf("cannot be sent to %s: %v", host, err), Remedy: remedy}
}
