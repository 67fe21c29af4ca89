package vcenter

import (
	"context"
	"errors"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/plan/machine"
)

// SetAside renames a powered-off VM and takes it out of Slipway's care. In one step the VM loses its marks, so that Slipway never
// destroys it; its adapters, so that it cannot serve beside its successors; and the disks that it was not made with.
func (f *ClusterVMs) SetAside(ctx context.Context, vm machine.VM) error {
	defer f.refs.Delete(vm.Name)
	return ignoreGone(f.change(ctx, vm, "setting aside", func(ctx context.Context, target *object.VirtualMachine) error {
		var found mo.VirtualMachine
		properties := []string{"config.hardware.device", "config.files", "runtime.powerState"}
		if err := target.Properties(ctx, target.Reference(), properties, &found); err != nil {
			return err
		}
		if found.Config == nil {
			return errors.New("cannot tell which devices it has")
		}
		if found.Runtime.PowerState != types.VirtualMachinePowerStatePoweredOff {
			return errors.New("it is not powered off")
		}
		devices := object.VirtualDeviceList(found.Config.Hardware.Device).SelectByType((*types.VirtualEthernetCard)(nil))
		for _, disk := range foreignDisks(found.Config, vm.Mark) {
			devices = append(devices, disk)
		}
		config := types.VirtualMachineConfigSpec{
			Name: vm.Name.SetAside(),
			Annotation: "A control plane of the Kubernetes cluster " + f.cluster + " from before a restore. Its disk holds the old etcd " +
				"and the cluster's keys. Never connect it to a network. Slipway does not delete it.",
			ExtraConfig: object.OptionValueListFromMap(map[string]string{machine.MarkKey: "", machine.StatusKey: ""}),
		}
		for _, device := range devices {
			config.DeviceChange = append(config.DeviceChange, removal(device))
		}
		return reconfigure(ctx, target, config)
	}))
}
