package vcenter

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/tests/lab/internal/site"
)

// VM is what the API shows of a virtual machine, and how often it has booted.
type VM struct {
	Name        string            `json:"name"`
	UUID        string            `json:"uuid"`
	PowerState  string            `json:"powerState"`
	Address     string            `json:"address"`
	Addresses   []string          `json:"addresses"` // virtual ones too
	CPUs        int32             `json:"cpus"`
	MemoryMB    int32             `json:"memoryMB"`
	Guestinfo   map[string]string `json:"guestinfo"`
	ExtraConfig map[string]string `json:"extraConfig"`
	Disks       []string          `json:"disks"`
	Boots       int               `json:"boots"`
}

// VMs lists the virtual machines by name, without the templates.
func (v *VCenter) VMs() []VM {
	list := []VM{}
	v.eachVM(func(vm *simulator.VirtualMachine) {
		if !vm.Config.Template {
			list = append(list, v.describe(vm))
		}
	})
	slices.SortFunc(list, func(a, b VM) int { return cmp.Compare(a.Name, b.Name) })
	return list
}

func (v *VCenter) describe(vm *simulator.VirtualMachine) VM {
	out := VM{
		Name:        vm.Name,
		UUID:        vm.Config.Uuid,
		PowerState:  string(vm.Runtime.PowerState),
		Address:     vm.Guest.IpAddress,
		Addresses:   []string{},
		CPUs:        vm.Config.Hardware.NumCPU,
		MemoryMB:    vm.Config.Hardware.MemoryMB,
		Guestinfo:   map[string]string{},
		ExtraConfig: options(vm.Config.ExtraConfig),
		Disks:       []string{},
	}
	for key, value := range out.ExtraConfig {
		if strings.HasPrefix(key, guestinfoPrefix) {
			out.Guestinfo[key] = value
		}
	}
	for _, nic := range vm.Guest.Net {
		out.Addresses = append(out.Addresses, nic.IpAddress...)
	}
	for _, device := range vm.Config.Hardware.Device {
		if disk, ok := device.(*types.VirtualDisk); ok {
			if file, ok := disk.Backing.(types.BaseVirtualDeviceFileBackingInfo); ok {
				out.Disks = append(out.Disks, file.GetVirtualDeviceFileBackingInfo().FileName)
			}
		}
	}
	v.withMachine(vm.Self, func(m *machine) { out.Boots = m.boots })
	return out
}

// Files lists the datastores' files, without those of the lab's own templates.
func (v *VCenter) Files() ([]string, error) {
	templates := map[string]bool{}
	v.eachVM(func(vm *simulator.VirtualMachine) {
		if vm.Config.Template && options(vm.Config.ExtraConfig)[imageKey] == vm.Name {
			templates[site.Datastore+"/"+vm.Name] = true
		}
	})
	files := []string{}
	err := fs.WalkDir(os.DirFS(v.datastoreDir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist): // deleted during the walk
		case err != nil:
			return err
		case templates[path]:
			return fs.SkipDir
		case !entry.IsDir():
			files = append(files, datastorePath(path))
		}
		return nil
	})
	return files, err
}

// datastorePath takes a path from the directory of all datastores.
func datastorePath(file string) string {
	datastore, path, _ := strings.Cut(file, "/")
	return (&object.DatastorePath{Datastore: datastore, Path: path}).String()
}
