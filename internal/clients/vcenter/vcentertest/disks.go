package vcentertest

import (
	"path"
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

const controllerKey = 1000

// Beside returns the path of a file in a VM's own directory.
func Beside(vm *simulator.VirtualMachine, file string) string {
	return path.Join(path.Dir(vm.Config.Files.VmPathName), file)
}

// AddDisk creates a thin disk at a unit of the VM's controller, and returns the simulator's own record of it.
func (s *Server) AddDisk(vm *simulator.VirtualMachine, unit int32, file string) *types.VirtualDisk {
	s.t.Helper()
	backing := &types.VirtualDiskFlatVer2BackingInfo{DiskMode: "persistent", ThinProvisioned: new(true)}
	backing.FileName = file
	disk := &types.VirtualDisk{CapacityInKB: DiskGiB << 20}
	disk.Key = -1
	disk.ControllerKey = controllerKey
	disk.UnitNumber = &unit
	disk.Backing = backing
	// A template takes no new device.
	template := vm.Config.Template
	vm.Config.Template = false
	defer func() { vm.Config.Template = template }()
	s.check(object.NewVirtualMachine(s.Admin, vm.Self).AddDevice(s.t.Context(), disk))
	devices := vm.Config.Hardware.Device
	return devices[len(devices)-1].(*types.VirtualDisk)
}

// DeletedDisks lists the disks that a real vCenter would have deleted by now. The simulator itself deletes
// a VM's directory instead of the disks that the VM holds.
func (s *Server) DeletedDisks() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(slices.Values(s.deleted))
}

func (s *Server) disksDeletedBy(call *simulator.Method) []string {
	var devices []types.BaseVirtualDevice
	switch body := call.Body.(type) {
	case *types.Destroy_Task:
		if vm, ok := s.Registry.Get(call.This).(*simulator.VirtualMachine); ok {
			devices = vm.Config.Hardware.Device
		}
	case *types.ReconfigVM_Task:
		for _, change := range body.Spec.DeviceChange {
			if c := change.GetVirtualDeviceConfigSpec(); c.FileOperation == types.VirtualDeviceConfigSpecFileOperationDestroy {
				devices = append(devices, c.Device)
			}
		}
	}
	var files []string
	for _, device := range devices {
		if disk, ok := device.(*types.VirtualDisk); ok {
			files = append(files, disk.Backing.(types.BaseVirtualDeviceFileBackingInfo).GetVirtualDeviceFileBackingInfo().FileName)
		}
	}
	return files
}
