package vcenter

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/machine"
	"github.com/slipway/slipway/internal/spec"
)

// versionProperty is the vApp property in which the Kubernetes image builder records what it installed.
const versionProperty = "KUBERNETES_SEMVER"

func (r resolver) template(ctx context.Context, source *entity) (machine.Template, error) {
	var found mo.VirtualMachine
	if err := property.DefaultCollector(r.client).RetrieveOne(ctx, source.ref, []string{"config"}, &found); err != nil {
		return machine.Template{}, err
	}
	field := r.field("image.template", r.pool.Image.Template, r.cluster.Image.Template)
	config := found.Config
	if config == nil {
		r.problems.Add(field, "vCenter cannot read the template "+source.path, "check its datastore and its host")
		return machine.Template{}, nil
	}
	template := machine.Template{
		UUID:       config.Uuid,
		GuestID:    config.GuestId,
		Firmware:   cmp.Or(config.Firmware, string(types.GuestOsDescriptorFirmwareTypeBios)),
		SecureBoot: config.BootOptions != nil && isSet(config.BootOptions.EfiSecureBootEnabled),
	}
	describeControllers(&template, config.Hardware.Device)

	var fit bool
	if template.Disks, fit = describeDisks(config.Hardware.Device); !fit {
		r.problems.Add(field, "the template "+source.path+" must have disks, all on SCSI controllers", "move them to a PVSCSI controller")
	} else if have := template.Disks[0].GiB; r.pool.Disk.GiB() < have {
		r.problems.Add(r.pool.Field+".disk", fmt.Sprintf("%s is less than the template's first disk, which cannot shrink", r.pool.Disk),
			fmt.Sprintf("use %dGi or more", have))
	}

	if config.VAppConfig != nil {
		vApp := config.VAppConfig.GetVmConfigInfo()
		template.NeedsCDROM = slices.Equal(vApp.OvfEnvironmentTransport, []string{"iso"})
		for _, p := range vApp.Property {
			if stated, err := spec.ParseVersion(cmp.Or(p.Value, p.DefaultValue)); p.Id == versionProperty && err == nil && stated != r.pool.KubernetesVersion {
				r.problems.Add(field, fmt.Sprintf("the template %s holds Kubernetes %s, not %s", source.path, stated, r.pool.KubernetesVersion),
					"change kubernetesVersion and image.template together")
			}
		}
	}
	return template, nil
}

// describeControllers takes the types from the first of each sort, in the vSphere plugin's words.
func describeControllers(template *machine.Template, devices object.VirtualDeviceList) {
	for _, device := range devices {
		if controller, ok := device.(types.BaseVirtualSCSIController); ok {
			template.SCSIType = cmp.Or(template.SCSIType, devices.Type(device))
			template.SCSIControllers = max(template.SCSIControllers, int(controller.GetVirtualSCSIController().BusNumber)+1)
		}
		switch device.(type) {
		case *types.VirtualE1000:
			template.AdapterType = cmp.Or(template.AdapterType, "e1000")
		case *types.VirtualE1000e:
			template.AdapterType = cmp.Or(template.AdapterType, "e1000e")
		case *types.VirtualVmxnet3:
			template.AdapterType = cmp.Or(template.AdapterType, "vmxnet3")
		}
	}
	template.AdapterType = cmp.Or(template.AdapterType, "vmxnet3")
}

func describeDisks(devices object.VirtualDeviceList) (described []machine.Disk, fit bool) {
	disks := disksOf(devices)
	places := map[*types.VirtualDisk]int{}
	for _, disk := range disks {
		if places[disk], fit = placeOf(devices, disk); !fit {
			return nil, false
		}
	}
	slices.SortFunc(disks, func(a, b *types.VirtualDisk) int { return cmp.Compare(places[a], places[b]) })
	for _, disk := range disks {
		bytes := max(disk.CapacityInBytes, disk.CapacityInKB<<10)
		d := machine.Disk{GiB: (spec.Size(bytes) + spec.GiB - 1).GiB()}
		if backing, ok := disk.Backing.(*types.VirtualDiskFlatVer2BackingInfo); ok {
			d.Thin, d.Eager = isSet(backing.ThinProvisioned), isSet(backing.EagerlyScrub)
		}
		described = append(described, d)
	}
	return described, fit
}

func isSet(flag *bool) bool { return flag != nil && *flag }
