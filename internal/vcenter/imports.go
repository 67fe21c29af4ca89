package vcenter

import (
	"bytes"
	"context"
	"encoding/json"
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

	"github.com/slipway/slipway/internal/machine"
	"github.com/slipway/slipway/internal/ova"
	"github.com/slipway/slipway/internal/spec"
)

// importKey holds an importMark in the extraConfig of an imported OVA.
const importKey = "slipway.image"

var importProperty = fmt.Sprintf("config.extraConfig[%q]", importKey)

// importMark is a format.
type importMark struct {
	ClusterID string `json:"clusterId"`
	// Name tells the import from its clones, which inherit the mark.
	Name string `json:"name"`
	// Template is set once the upload is whole. It lets a plan do without the OVA.
	Template *machine.Template `json:"template,omitempty"`
}

func (m importMark) option() []types.BaseOptionValue {
	data, _ := json.Marshal(m) // It has only plain values.
	return []types.BaseOptionValue{&types.OptionValue{Key: importKey, Value: string(data)}}
}

type imported struct {
	importMark
	vm *object.VirtualMachine
	// isTemplate is never so on a standalone host.
	isTemplate bool
}

// imports lists the cluster's by name.
func (f *Fleet) imports(ctx context.Context, client *vim25.Client) (map[string]imported, error) {
	objects, err := retrieveAll(ctx, client, []string{"VirtualMachine"}, []string{"name", "config.template", importProperty})
	all := map[string]imported{}
	for _, found := range objects {
		one := imported{vm: object.NewVirtualMachine(client, found.Obj), isTemplate: valueOf[bool](found, "config.template")}
		text, _ := valueOf[types.OptionValue](found, importProperty).Value.(string)
		if json.Unmarshal([]byte(text), &one.importMark) == nil && one.ClusterID == f.id && one.Name == valueOf[string](found, "name") {
			all[one.Name] = one
		}
	}
	return all, err
}

// describeOVA foresees the import, unless that has been made.
func (f *Fleet) describeOVA(ctx context.Context, client *vim25.Client, cluster spec.Cluster, source spec.Image) (machine.Template, error) {
	all, err := f.imports(ctx, client)
	if err != nil {
		return machine.Template{}, err
	}
	if made := all[machine.ImportName(f.cluster, f.id, source)].Template; made != nil {
		return *made, nil
	}
	archive, template, err := openOVA(ctx, cluster, source)
	if err == nil {
		_ = archive.Close()
	}
	return template, err
}

func openOVA(ctx context.Context, cluster spec.Cluster, source spec.Image) (*ova.Archive, machine.Template, error) {
	archive, err := ova.Open(ctx, source, cluster.TrustedCAs)
	if err != nil {
		return nil, machine.Template{}, err
	}
	template, err := describeOVF(archive.Descriptor)
	if err != nil {
		_ = archive.Close()
		return nil, template, err
	}
	// The import drops the vApp settings, which some cloud-inits prefer to guestinfo, and makes room for CSI.
	template.NeedsCDROM, template.Hardware = false, max(template.Hardware, csiHardware)
	return archive, template, nil
}

// importOVA returns the cluster's import, which it makes if there is no whole one.
func (f *Fleet) importOVA(ctx context.Context, client *vim25.Client, cluster spec.Cluster, source spec.Image, supply machine.Supply) (imported, error) {
	all, err := f.imports(ctx, client)
	if err != nil {
		return imported{}, err
	}
	name := machine.ImportName(f.cluster, f.id, source)
	one, exists := all[name]
	if exists && one.Template == nil {
		if err := f.destroyImport(ctx, one); err != nil {
			return one, err
		}
	}
	if one.Template == nil {
		archive, template, err := openOVA(ctx, cluster, source)
		if err != nil {
			return one, err
		}
		defer func() { _ = archive.Close() }()
		one = imported{importMark: importMark{ClusterID: f.id, Name: name}}
		if one.vm, err = upload(ctx, client, archive, one.importMark, template, supply); err != nil {
			return one, err
		}
		one.Template = &template
		// With attempts of its own, so that a busy moment does not cost the upload.
		err = f.client.do(ctx, func(ctx context.Context, client *vim25.Client) error {
			one.vm = object.NewVirtualMachine(client, one.vm.Reference())
			return reconfigure(ctx, one.vm, types.VirtualMachineConfigSpec{ExtraConfig: one.option()})
		})
		if err != nil {
			return one, err
		}
	}
	if client.IsVC() && !one.isTemplate {
		err = one.vm.MarkAsTemplate(ctx)
	}
	return one, err
}

func (f *Fleet) destroyImport(ctx context.Context, one imported) error {
	return f.Destroy(ctx, machine.VM{Ref: one.vm.Reference().Value})
}

func upload(ctx context.Context, client *vim25.Client, archive *ova.Archive, mark importMark, template machine.Template, supply machine.Supply) (*object.VirtualMachine, error) {
	pool := object.NewResourcePool(client, reference("ResourcePool", supply.ResourcePoolID))
	settings := types.OvfCreateImportSpecParams{EntityName: mark.Name, DiskProvisioning: "thin"}
	settings.Locale = "US"
	// It has been read once already.
	if envelope, _ := ovf.Unmarshal(bytes.NewReader(archive.Descriptor)); envelope.Network != nil {
		for _, network := range envelope.Network.Networks {
			mapping := types.OvfNetworkMapping{Name: network.Name}
			mapping.Network.FromString(supply.Network)
			settings.NetworkMapping = append(settings.NetworkMapping, mapping)
		}
	}
	plan, err := ovf.NewManager(client).CreateImportSpec(ctx, string(archive.Descriptor), pool, reference("Datastore", supply.DatastoreID), &settings)
	if err != nil {
		return nil, err
	}
	made, isVM := plan.ImportSpec.(*types.VirtualMachineImportSpec)
	if len(plan.Error) > 0 {
		return nil, errors.New("vSphere refuses its descriptor: " + plan.Error[0].LocalizedMessage)
	} else if !isVM {
		return nil, errors.New("vSphere makes no single VM of it")
	}
	config := &made.ConfigSpec
	config.GuestId, config.Firmware, config.Version, config.VAppConfig = template.GuestID, template.Firmware, fmt.Sprintf("vmx-%d", template.Hardware), nil
	config.Annotation, config.ExtraConfig = "Imported by Slipway, which deletes it when no pool uses it.", append(config.ExtraConfig, mark.option()...)

	var host *object.HostSystem
	if supply.HostID != "" {
		host = object.NewHostSystem(client, reference("HostSystem", supply.HostID))
	}
	lease, err := pool.ImportVApp(ctx, made, object.NewFolder(client, reference("Folder", supply.FolderID)), host)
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
			// Not a cause to wait on: it is mostly a host that cannot be reached from here.
			return spec.Problem{Message: fmt.Sprintf("cannot be sent to %s: %v", item.URL.Host, err), Remedy: "let this machine reach the host's port 443, or use a content library"}
		}
		return nil
	})
	if err == nil && len(missing) > 0 {
		return spec.Problem{Message: "lacks the file " + missing[0].Path, Remedy: "get it anew"}
	}
	return err
}

func reference(kind, id string) types.ManagedObjectReference {
	return types.ManagedObjectReference{Type: kind, Value: id}
}
