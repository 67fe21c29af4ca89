package vcenter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/plan/machine"
)

// CheckOwner returns a machine.Fenced if a recovery has given the cluster to another state. owner is pki.Identity.Owner.
func (f *ClusterVMs) CheckOwner(ctx context.Context, owner string) error {
	vms, err := f.List(ctx, anyName)
	if err != nil {
		return err
	}
	return machine.CheckOwner(vms, owner)
}

// SetOwner marks a VM, or returns a machine.Fenced if it has a later owner. It succeeds for a VM that is gone.
func (f *ClusterVMs) SetOwner(ctx context.Context, vm machine.VM, ownership machine.Ownership) error {
	value, err := ownership.Encode()
	if err != nil {
		return err
	}
	err = f.change(ctx, vm, "marking", func(ctx context.Context, target *object.VirtualMachine) (err error) {
		var found mo.VirtualMachine
		if err := target.Properties(ctx, target.Reference(), []string{"config.changeVersion", "config.extraConfig"}, &found); err != nil {
			return err
		}
		if found.Config == nil {
			return errors.New("vCenter has no configuration for it")
		}
		vm.Ownership, err = ownershipOf(found.Config, vm)
		if err != nil || vm.Ownership.Owner > ownership.Owner {
			return err
		}
		return reconfigure(ctx, target, types.VirtualMachineConfigSpec{
			// With this vCenter refuses if another recovery has written meanwhile, and the attempt is repeated.
			ChangeVersion: found.Config.ChangeVersion,
			ExtraConfig:   object.OptionValueListFromMap(map[string]string{machine.OwnerKey: value}),
		})
	})
	if err != nil {
		return ignoreGone(err)
	}
	return machine.CheckOwner([]machine.VM{vm}, ownership.Owner)
}

func ownershipOf(config *types.VirtualMachineConfigInfo, vm machine.VM) (ownership machine.Ownership, err error) {
	for _, option := range config.ExtraConfig {
		value, _ := option.GetOptionValue().Value.(string)
		if option.GetOptionValue().Key != machine.OwnerKey || value == "" {
			continue
		}
		if err := json.Unmarshal([]byte(value), &ownership); err != nil {
			return ownership, fmt.Errorf("the key %s of the VM %s is damaged: %w", machine.OwnerKey, vm.Name, err)
		}
	}
	if ownership.ClusterID != vm.Mark.ClusterID {
		return machine.Ownership{}, nil
	}
	return ownership, nil
}
