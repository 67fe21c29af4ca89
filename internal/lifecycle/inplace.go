package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/clients/channel"
	"github.com/slipway/slipway/internal/plan/machine"
)

// concurrentChanges is how many machines are asked at once.
var concurrentChanges = 32

// mostFailuresShown keeps an error readable when a whole site is down.
const mostFailuresShown = 10

// ChangeInPlace gives machines the settings' SSH keys and registry credentials, and removes their maintenance agents if
// the channel is disabled. One that fails keeps none of the others from changing.
func (o *Operator) ChangeInPlace(ctx context.Context, names []machine.Name) error {
	var group errgroup.Group
	group.SetLimit(concurrentChanges)
	var changed atomic.Int64
	failures := make([]error, len(names))
	for i, name := range names {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			failures[i] = o.changeInPlace(ctx, name)
			if failures[i] == nil {
				o.Progress(ctx, fmt.Sprintf("%s has changed in place (%d of %d)", name, changed.Add(1), len(names)))
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return describeFailures(slices.DeleteFunc(failures, func(err error) bool { return err == nil }))
}

func describeFailures(failures []error) error {
	if len(failures) == 0 {
		return nil
	}
	shown := failures[:min(len(failures), mostFailuresShown)]
	list := strings.ReplaceAll(errors.Join(shown...).Error(), "\n", "\n  ")
	if more := len(failures) - len(shown); more > 0 {
		list += fmt.Sprintf("\n  and %d more, which `slipway status` names", more)
	}
	return fmt.Errorf("these machines were not changed in place, so a key that was removed may still work on them:\n  %s\n"+
		"power on or repair each and run the update again, or add its name to replace", list)
}

// changeInPlace goes by the VM's status as it is now. Its errors start with the machine's name.
func (o *Operator) changeInPlace(ctx context.Context, name machine.Name) error {
	vm, err := o.getVM(ctx, name)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	pool, _ := o.Cluster.Pool(name.Pool)
	pool = pool.At(name.Index)
	wanted := machine.CredentialsOf(o.Cluster, pool, o.Identity.DigestKey())
	fields := vm.InPlaceChanges(wanted, o.Cluster.MaintenanceChannel)
	// Its status is left as it is, so that taking the change back needs nothing of it.
	switch {
	case len(fields) == 0:
		return nil
	case vm.Disconnected:
		return fmt.Errorf("%s: vCenter has lost touch with its host", name)
	case !vm.PoweredOn:
		return fmt.Errorf("%s: it is powered off", name)
	}

	if slices.Contains(fields, machine.SSHKeysField) {
		request := maintenance.SSHKeysRequest(o.Cluster.SSHAuthorizedKeys, pool.Image.Format)
		err := o.changeCredential(ctx, &vm, request, wanted.SSHKeys, func(held *machine.Credentials, digest string) { held.SSHKeys = digest })
		if err != nil {
			return err
		}
	}
	if slices.Contains(fields, machine.RegistriesField) {
		request, err := maintenance.RegistriesRequest(o.Cluster, pool)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		err = o.changeCredential(ctx, &vm, request, wanted.Registries, func(held *machine.Credentials, digest string) { held.Registries = digest })
		if err != nil {
			return err
		}
	}
	if slices.Contains(fields, machine.ChannelField) {
		return o.removeAgent(ctx, vm)
	}
	return nil
}

// changeCredential marks the value as unknown before it asks. Otherwise, if the update were killed and the change taken
// back, the machine would keep the new value while its status showed the old.
func (o *Operator) changeCredential(
	ctx context.Context, vm *machine.VM, request maintenance.Request, wanted string, set func(*machine.Credentials, string),
) error {
	record := func(digest string) error {
		held := *vm.Status.Credentials
		set(&held, digest)
		vm.Status.Credentials = &held
		return o.ClusterVMs.Save(ctx, *vm, nil)
	}
	if err := record(machine.Changing); err != nil {
		return err
	}
	if _, err := o.Channel.Ask(ctx, *vm, request); err != nil {
		return err
	}
	return record(wanted)
}

// removeAgent must tell an agent that a killed update has removed from one that is stuck, though both are silent. So it
// first sees the agent answer, and records that. Only silence after that record counts as removal.
func (o *Operator) removeAgent(ctx context.Context, vm machine.VM) error {
	resumed := vm.Status.ClosingChannel != ""
	if !resumed {
		if _, err := o.Channel.Ask(ctx, vm, maintenance.Request{Verb: maintenance.Ping}); err != nil {
			return err
		}
		vm.Status.ClosingChannel, vm.Status.Channel = vm.Status.Channel, ""
		if err := o.ClusterVMs.Save(ctx, vm, nil); err != nil {
			return err
		}
	}
	asked := vm
	asked.Status.Channel = vm.Status.ClosingChannel
	_, err := o.Channel.Ask(ctx, asked, maintenance.Request{Verb: maintenance.Remove})
	alreadyGone := errors.Is(err, channel.ErrNoChannel) || resumed && errors.Is(err, channel.ErrNoAnswer)
	if err != nil && !alreadyGone {
		return err
	}
	vm.Status.ClosingChannel = ""
	return o.ClusterVMs.Save(ctx, vm, nil)
}

// recordCredentials notes those that a payload is about to bring. The SSH keys came with the first-boot data, and the
// payload tells the agent which they are, so the two must agree.
func (b *boot) recordCredentials() error {
	held := machine.CredentialsOf(b.Cluster, b.pool, b.Identity.DigestKey())
	if held.SSHKeys != b.vm.Mark.Shape[machine.SSHKeysField] {
		return errors.New("its VM was made with other sshAuthorizedKeys; update the whole stack, with no --target")
	}
	b.vm.Status.Credentials = &held
	return nil
}
