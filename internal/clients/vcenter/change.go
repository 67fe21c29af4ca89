package vcenter

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/plan/machine"
)

const shutdownTimeout = time.Minute

// Save writes the VM's Status and some guestinfo in one step. An empty value removes its key.
func (f *ClusterVMs) Save(ctx context.Context, vm machine.VM, guestinfo map[string]string) error {
	status, err := json.Marshal(vm.Status)
	if err != nil {
		return err
	}
	values := map[string]string{machine.StatusKey: string(status)}
	maps.Copy(values, guestinfo)
	return f.change(ctx, vm, "writing to", func(ctx context.Context, target *object.VirtualMachine) error {
		return reconfigure(ctx, target, types.VirtualMachineConfigSpec{ExtraConfig: object.OptionValueListFromMap(values)})
	})
}

// PowerOff succeeds for a VM that is off or gone.
func (f *ClusterVMs) PowerOff(ctx context.Context, vm machine.VM) error {
	return ignoreGone(f.change(ctx, vm, "powering off", powerOff))
}

// ShutDown lets the guest stop its services first. One that cannot or does not is powered off.
func (f *ClusterVMs) ShutDown(ctx context.Context, vm machine.VM) error {
	return ignoreGone(f.change(ctx, vm, "shutting down", func(ctx context.Context, target *object.VirtualMachine) error {
		if askToShutDown(ctx, target) == nil {
			// powerOff below checks the outcome.
			_ = wait.For(ctx, shutdownTimeout, func(ctx context.Context) error {
				if state, err := target.PowerState(ctx); err != nil || state != types.VirtualMachinePowerStatePoweredOff {
					return errTryAgain
				}
				return nil
			})
		}
		return powerOff(ctx, target)
	}))
}

// askToShutDown retries while the VM is busy. Otherwise it would be powered off uncleanly the moment that it is free.
func askToShutDown(ctx context.Context, vm *object.VirtualMachine) error {
	return wait.For(ctx, shutdownTimeout, func(ctx context.Context) error {
		err := vm.ShutdownGuest(ctx)
		if (isBusy(err) || transient(err)) && !fault.Is(err, &types.InvalidPowerState{}) {
			return err
		}
		return wait.Final(err)
	})
}

// Destroy powers a VM off, detaches every disk that it was not made with, and deletes it.
func (f *ClusterVMs) Destroy(ctx context.Context, vm machine.VM) error {
	return ignoreGone(f.change(ctx, vm, "destroying", func(ctx context.Context, target *object.VirtualMachine) error {
		if err := checkSnapshots(ctx, target, vm.Mark); err != nil {
			return err
		}
		if err := powerOff(ctx, target); err != nil {
			return err
		}
		if err := detachForeignDisks(ctx, target, vm.Mark); err != nil {
			return err
		}
		if err := runTask(ctx, target.Destroy); err != nil {
			return err
		}
		if vm.Mark.RootDisk == "" {
			return nil
		}
		return deleteDisk(ctx, target.Client(), vm.Mark.RootDisk)
	}))
}

func (f *ClusterVMs) change(ctx context.Context, vm machine.VM, doing string, change func(context.Context, *object.VirtualMachine) error) error {
	err := f.client.do(ctx, func(ctx context.Context, client *vim25.Client) error {
		return change(ctx, object.NewVirtualMachine(client, reference("VirtualMachine", vm.Ref)))
	})
	if err != nil {
		return fmt.Errorf("%s the VM %s: %w", doing, vm.Name, err)
	}
	return nil
}

func reconfigure(ctx context.Context, vm *object.VirtualMachine, config types.VirtualMachineConfigSpec) error {
	return runTask(ctx, func(ctx context.Context) (*object.Task, error) { return vm.Reconfigure(ctx, config) })
}

func powerOff(ctx context.Context, vm *object.VirtualMachine) error {
	state, err := vm.PowerState(ctx)
	if err != nil || state == types.VirtualMachinePowerStatePoweredOff {
		return err
	}
	if err := runTask(ctx, vm.PowerOff); !fault.IsAlreadyPoweredOffError(err) {
		return err
	}
	return nil
}

func ignoreGone(err error) error {
	if isGone(err) {
		return nil
	}
	return err
}
