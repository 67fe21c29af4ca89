package vcenter

import (
	"path"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/ovf"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// The simulator's disks hold no data, so the lab follows what each would hold by the name of a template. An OVF
// gives that as the ID of its virtual system, and a VMDK as its file's name.

// imageKey tells which template a VM descends from. Clones inherit it as they inherit the disk.
const imageKey = "lab.image"

// followImage looks at a call before the simulator answers it.
func (v *VCenter) followImage(call *simulator.Method) {
	switch request := call.Body.(type) {
	case *types.CreateImportSpec:
		if envelope, err := ovf.Unmarshal(strings.NewReader(request.OvfDescriptor)); err == nil && envelope.VirtualSystem != nil {
			v.images.Store(request.Cisp.GetOvfCreateImportSpecParams().EntityName, envelope.VirtualSystem.ID)
		}
	case *types.ImportVApp:
		if spec, ok := request.Spec.(*types.VirtualMachineImportSpec); ok {
			image, _ := v.images.Load(spec.ConfigSpec.Name)
			spec.ConfigSpec.ExtraConfig = append(spec.ConfigSpec.ExtraConfig, &types.OptionValue{Key: imageKey, Value: image})
			correctCreate(&spec.ConfigSpec)
		}
	case *types.CopyVirtualDisk_Task:
		var source object.DatastorePath
		source.FromString(request.SourceName)
		image := strings.TrimSuffix(path.Base(source.Path), ".vmdk")
		v.eachVM(func(vm *simulator.VirtualMachine) {
			if firstDisk(&vm.VirtualMachine) == request.SourceName {
				image = v.imageOf(&vm.VirtualMachine)
			}
		})
		v.images.Store(request.DestName, image)
	}
}

func (v *VCenter) imageOf(vm *mo.VirtualMachine) string {
	if image, copied := v.images.Load(firstDisk(vm)); copied {
		return image.(string)
	}
	return options(vm.Config.ExtraConfig)[imageKey]
}

func firstDisk(vm *mo.VirtualMachine) string {
	for _, disk := range object.VirtualDeviceList(vm.Config.Hardware.Device).SelectByType((*types.VirtualDisk)(nil)) {
		if file := fileOf(disk); file != "" {
			return file
		}
	}
	return ""
}
