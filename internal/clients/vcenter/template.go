package vcenter

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/ovf"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// versionProperty is the vApp property in which the Kubernetes image builder records what it installed.
const versionProperty = "KUBERNETES_SEMVER"

// genericGuest is for an image that does not say what it holds.
const genericGuest = "other4xLinux64Guest"

var hardwareVersion = regexp.MustCompile(`vmx-(\d+)`)

func hardwareOf(text string) (version int) {
	if match := hardwareVersion.FindStringSubmatch(text); match != nil {
		version, _ = strconv.Atoi(match[1]) // Too many digits are no version.
	}
	return version
}

func describeVM(config *types.VirtualMachineConfigInfo) (image, error) {
	template := machine.Template{
		UUID:       config.Uuid,
		Content:    contentOf(config.Hardware.Device),
		GuestID:    config.GuestId,
		Firmware:   cmp.Or(config.Firmware, string(types.GuestOsDescriptorFirmwareTypeBios)),
		SecureBoot: config.BootOptions != nil && isSet(config.BootOptions.EfiSecureBootEnabled),
		Hardware:   hardwareOf(config.Version),
	}
	describeControllers(&template, config.Hardware.Device)
	var fit bool
	template.Disks, fit = describeDisks(config.Hardware.Device)
	if !fit {
		return image{}, spec.Problem{Message: "must have disks, all on SCSI controllers", Remedy: "move them to a PVSCSI controller"}
	}
	read := image{Template: template, extraConfig: object.OptionValueList(config.ExtraConfig).StringMap()}
	if config.VAppConfig != nil {
		vApp := config.VAppConfig.GetVmConfigInfo()
		read.hasTransport = len(vApp.OvfEnvironmentTransport) > 0
		read.NeedsCDROM = slices.Equal(vApp.OvfEnvironmentTransport, []string{"iso"})
		read.Kubernetes = statedVersion(vApp.Property)
	}
	return read, nil
}

// contentOf joins the disks' content IDs, which ESXi changes when it first writes to one.
func contentOf(devices object.VirtualDeviceList) (content string) {
	for _, disk := range disksOf(devices) {
		if backing, ok := disk.Backing.(*types.VirtualDiskFlatVer2BackingInfo); ok {
			content += backing.ContentId
		}
	}
	return content
}

// statedVersion is zero for an image that does not say which Kubernetes it holds.
func statedVersion(properties []types.VAppPropertyInfo) spec.Version {
	for _, p := range properties {
		if stated, err := spec.ParseVersion(cmp.Or(p.Value, p.DefaultValue)); p.Id == versionProperty && err == nil {
			return stated
		}
	}
	return spec.Version{}
}

// describeOVF describes the VM that importing a descriptor with thin disks would make.
func describeOVF(descriptor []byte) (image, error) {
	var made types.VirtualMachineConfigSpec
	envelope, err := ovf.Unmarshal(bytes.NewReader(descriptor))
	if err == nil && envelope.VirtualSystem == nil {
		err = errors.New("it does not describe one VM")
	}
	if err == nil {
		made, err = envelope.ToConfigSpec()
	}
	if err != nil {
		return image{}, spec.Problem{
			Message: "has an OVF descriptor that cannot be used: " + err.Error(),
			Remedy:  "deploy it by hand, and name it in image.template",
		}
	}
	vApp := &types.VmConfigInfo{}
	for _, section := range envelope.VirtualSystem.VirtualHardware {
		if section.Transport != nil {
			vApp.OvfEnvironmentTransport = strings.Fields(*section.Transport)
		}
	}
	for _, product := range envelope.VirtualSystem.Product {
		for _, p := range product.Property {
			if p.Default != nil {
				vApp.Property = append(vApp.Property, types.VAppPropertyInfo{Id: p.Key, Value: *p.Default})
			}
		}
	}
	config := &types.VirtualMachineConfigInfo{
		GuestId: cmp.Or(made.GuestId, genericGuest), Firmware: made.Firmware,
		BootOptions: made.BootOptions, Version: made.Version, VAppConfig: vApp,
		ExtraConfig: made.ExtraConfig,
	}
	for _, change := range made.DeviceChange {
		config.Hardware.Device = append(config.Hardware.Device, change.GetVirtualDeviceConfigSpec().Device)
	}
	read, err := describeVM(config)
	for i, disk := range read.Disks {
		read.Disks[i] = machine.Disk{GiB: disk.GiB, Thin: true}
	}
	if envelope.Network != nil {
		for _, network := range envelope.Network.Networks {
			read.Networks = append(read.Networks, network.Name)
		}
	}
	return read, err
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
		places[disk], fit = scsiPosition(devices, disk)
		if !fit {
			return nil, false
		}
	}
	slices.SortFunc(disks, func(a, b *types.VirtualDisk) int { return cmp.Compare(places[a], places[b]) })
	for _, disk := range disks {
		bytes := max(disk.CapacityInBytes, disk.CapacityInKB<<10)
		d := machine.Disk{GiB: (spec.Size(bytes) + spec.GiB - 1).GiB()}
		if backing, ok := disk.Backing.(*types.VirtualDiskFlatVer2BackingInfo); ok {
			d.Thin = isSet(backing.ThinProvisioned)
			d.Eager = isSet(backing.EagerlyScrub)
		}
		described = append(described, d)
	}
	return described, fit
}

func isSet(flag *bool) bool { return flag != nil && *flag }
