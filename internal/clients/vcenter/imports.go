package vcenter

import (
	"context"
	"encoding/json"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/clients/ova"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// importKey holds an importMark in the extraConfig of an imported OVA.
const importKey = "slipway.image"

var importProperty = keyProperty(importKey)

// importMark is stored on the import, so its JSON names must not change.
type importMark struct {
	ClusterID string `json:"clusterId"`
	// Name tells the import from its clones, which inherit the mark.
	Name string `json:"name"`
	// Template is set once the upload is complete. With it a plan does not need the OVA.
	Template *machine.Template `json:"template,omitempty"`
}

func (m importMark) option() []types.BaseOptionValue {
	data, _ := json.Marshal(m) // It has only plain values.
	return []types.BaseOptionValue{&types.OptionValue{Key: importKey, Value: string(data)}}
}

type imported struct {
	importMark
	vm *object.VirtualMachine
	// isTemplate is always false on a standalone host.
	isTemplate bool
}

// imports lists the cluster's imported OVAs by name.
func (f *ClusterVMs) imports(ctx context.Context, client *vim25.Client) (map[string]imported, error) {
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

func openOVA(ctx context.Context, cluster spec.Cluster, source spec.Image) (*ova.Archive, image, error) {
	archive, err := ova.Open(ctx, source, cluster.TrustedCAs)
	if err != nil {
		return nil, image{}, err
	}
	read, err := describeOVF(archive.Descriptor)
	if err != nil {
		_ = archive.Close()
		return nil, read, err
	}
	// The import drops the vApp settings, which some cloud-inits prefer to guestinfo, and the adapters.
	read.NeedsCDROM = false
	read.hasTransport = false
	read.Networks = nil
	read.Hardware = max(read.Hardware, csiHardware)
	return archive, read, nil
}

// importOVA returns the cluster's import of an OVA, and makes it if there is no complete one.
func (f *ClusterVMs) importOVA(
	ctx context.Context, client *vim25.Client, cluster spec.Cluster, source spec.Image, staging machine.Staging,
) (imported, error) {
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
		archive, read, err := openOVA(ctx, cluster, source)
		if err != nil {
			return one, err
		}
		defer func() { _ = archive.Close() }()
		one = imported{importMark: importMark{ClusterID: f.id, Name: name}}
		one.vm, err = upload(ctx, client, archive, one.importMark, read.Template, staging)
		if err != nil {
			return one, err
		}
		one.Template = &read.Template
		// This step has retries of its own, so that a busy VM does not cost another upload.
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

func (f *ClusterVMs) destroyImport(ctx context.Context, one imported) error {
	return f.Destroy(ctx, machine.VM{Ref: one.vm.Reference().Value})
}
