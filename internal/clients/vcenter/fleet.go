package vcenter

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/plan/machine"
)

const newsInterval = 200 * time.Millisecond

var vmProperties = []string{
	"name", "config.uuid", "config.instanceUuid", "config.guestId", "config.template", "config.extraConfig",
	"runtime.powerState", "runtime.connectionState", "guest.net",
}

// Fleet is one cluster's VMs. They are found by their mark, wherever they were moved and whatever they were
// renamed to.
type Fleet struct {
	client      *Client
	cluster, id string
	// refs spares a survey each time a guest is read.
	refs     sync.Map
	expected sync.Map
	marks    sync.Map

	importing, ruling sync.Mutex
}

// Fleet returns the VMs of the cluster with this name and ID.
func (c *Client) Fleet(cluster, id string) *Fleet { return &Fleet{client: c, cluster: cluster, id: id} }

// Expect announces a clone, which vCenter lists before it can say anything about it.
func (f *Fleet) Expect(name machine.Name) { f.expected.Store(name, true) }

// List returns the cluster's configured VMs whose names pass a test.
func (f *Fleet) List(ctx context.Context, want func(machine.Name) bool) ([]machine.VM, error) {
	return f.find(ctx, want, func(mark machine.Mark) bool { return mark.ClusterID == f.id })
}

// Get returns the VM of one machine, which may be a clone that was interrupted before it got its mark.
func (f *Fleet) Get(ctx context.Context, name machine.Name) (machine.VM, bool, error) {
	if cached, ok := f.refs.Load(name); ok {
		var vms []machine.VM
		err := f.client.do(ctx, func(ctx context.Context, client *vim25.Client) (err error) {
			vms, err = f.read(ctx, client, []VMRef{cached.(VMRef)})
			return err
		})
		if err != nil && !isGone(err) {
			return machine.VM{}, false, err
		}
		if len(vms) == 1 {
			return vms[0], true, nil
		}
	}
	vms, err := f.find(ctx, func(other machine.Name) bool { return other == name }, func(mark machine.Mark) bool { return mark.ClusterID == f.id || mark.ClusterID == "" })
	if err != nil || len(vms) == 0 {
		return machine.VM{}, false, err
	}
	return vms[0], true, nil
}

func (f *Fleet) find(ctx context.Context, named func(machine.Name) bool, marked func(machine.Mark) bool) (vms []machine.VM, err error) {
	err = f.client.do(ctx, func(ctx context.Context, client *vim25.Client) error {
		vmRefs, err := f.survey(ctx, client, named)
		if err != nil {
			return err
		}
		vms, err = f.read(ctx, client, slices.DeleteFunc(vmRefs, func(s VMRef) bool { return !marked(s.Mark) }))
		return f.unsettled(ctx, err)
	})
	return vms, err
}

// AwaitNews returns once a guest has written something since its VM was read, or at the limit. All who wait share
// their requests. A site that sends no such news is only slower.
func (f *Fleet) AwaitNews(ctx context.Context, vm machine.VM, limit time.Duration) error {
	watch, ref := f.client.watch, reference("VirtualMachine", vm.Ref)
	for deadline := time.Now().Add(limit); time.Now().Before(deadline) && watch.revision(ref) == vm.Revision; {
		if err := wait.Pause(ctx, newsInterval); err != nil {
			return err
		}
		err := f.client.do(ctx, func(ctx context.Context, client *vim25.Client) error {
			return watch.catchUp(ctx, client, time.Now().Add(-newsInterval))
		})
		if err != nil {
			// The read that follows says what is wrong.
			return wait.Pause(ctx, time.Until(deadline))
		}
	}
	return ctx.Err()
}

// read fetches the sighted VMs and keeps those that are the cluster's own.
func (f *Fleet) read(ctx context.Context, client *vim25.Client, vmRefs []VMRef) ([]machine.VM, error) {
	if len(vmRefs) == 0 {
		return nil, nil
	}
	byRef, refs := map[string]VMRef{}, make([]types.ManagedObjectReference, len(vmRefs))
	for i, s := range vmRefs {
		// Before the read, so that no news falls between the two.
		s.revision = f.client.watch.revision(s.ref)
		byRef[s.ref.Value], refs[i] = s, s.ref
	}
	var objects []mo.VirtualMachine
	if err := property.DefaultCollector(client).Retrieve(ctx, refs, vmProperties, &objects); err != nil {
		return nil, err
	}
	var vms []machine.VM
	copies := map[machine.Name]string{}
	seen := map[machine.Name]bool{}
	for _, found := range objects {
		vmRef := byRef[found.Self.Value]
		vm, ours, err := convert(found, vmRef)
		if err != nil {
			return nil, err
		}
		if !ours {
			continue
		}
		if vm.Status.InstanceUUID != found.Config.InstanceUuid {
			copies[vm.Name] = found.Config.InstanceUuid
			continue
		}
		if seen[vm.Name] {
			return nil, fmt.Errorf("two VMs claim to be the machine %s; power off the one that is not in use, and remove it from the inventory", vm.Name)
		}
		seen[vm.Name], vms = true, append(vms, vm)
		if vmRef.Mark.ClusterID != "" {
			f.refs.Store(vm.Name, vmRef)
		}
	}
	for name, instance := range copies {
		// Only its owner knows whether it is a restored machine, or a copy to be kept that no roll may destroy.
		if !seen[name] {
			return nil, fmt.Errorf("the VM %s is a copy of the machine by that name, which vCenter does not show. If it was restored in that "+
				"one's place, take it back: add the advanced parameter %s=%s to it, as with `govc vm.change -vm %[1]s -e %[2]s=%[3]s`. "+
				"Otherwise power it off and rename it", name, machine.TakeBackKey, instance)
		}
	}
	slices.SortFunc(vms, func(a, b machine.VM) int { return strings.Compare(a.Name.String(), b.Name.String()) })
	return vms, nil
}

func convert(found mo.VirtualMachine, vmRef VMRef) (vm machine.VM, ours bool, err error) {
	if found.Config == nil {
		return vm, false, fmt.Errorf("vCenter has no configuration for the VM %s; if it is still being cloned, try again", found.Name)
	}
	vm = machine.VM{
		Name: vmRef.Name, Ref: found.Self.Value, Mark: vmRef.Mark, Revision: vmRef.revision,
		UUID: strings.ToLower(found.Config.Uuid), GuestID: found.Config.GuestId,
		PoweredOn:      found.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOn,
		Disconnected:   found.Runtime.ConnectionState != types.VirtualMachineConnectionStateConnected,
		GuestAddresses: guestAddresses(found.Guest),
		Guestinfo:      map[string]string{},
	}
	for _, option := range found.Config.ExtraConfig {
		key := option.GetOptionValue().Key
		value, _ := option.GetOptionValue().Value.(string)
		if strings.HasPrefix(key, "guestinfo.") {
			vm.Guestinfo[key] = value
		} else if strings.EqualFold(key, machine.TakeBackKey) {
			vm.TakenBack = value != "" && strings.EqualFold(strings.TrimSpace(value), found.Config.InstanceUuid)
		} else if key == machine.StatusKey && value != "" {
			if err := json.Unmarshal([]byte(value), &vm.Status); err != nil {
				return vm, false, fmt.Errorf("the key %s of the VM %s is damaged: %w", key, found.Name, err)
			}
		}
	}
	name, instance := vm.Name.String(), found.Config.InstanceUuid
	if vm.TakenBack {
		vm.Status.InstanceUUID = instance
	}
	ours = !found.Config.Template && (found.Name == name || vm.Status.InstanceUUID == instance)
	if vm.Mark.ClusterID == "" {
		// The plugin marks a clone before it powers it on.
		ours = ours && !vm.PoweredOn
	}
	if vm.Status.Name != name {
		// None yet, or inherited from a template that once was a machine.
		vm.Status = machine.Status{Name: name, InstanceUUID: instance}
	}
	return vm, ours, nil
}

func guestAddresses(info *types.GuestInfo) []netip.Addr {
	if info == nil {
		return nil
	}
	// Interfaces that the guest made itself belong to no virtual device, and Tools lists the rest in any order.
	nics := slices.DeleteFunc(slices.Clone(info.Net), func(nic types.GuestNicInfo) bool { return nic.DeviceConfigId <= 0 })
	if len(nics) == 0 {
		return nil
	}
	first := slices.MinFunc(nics, func(a, b types.GuestNicInfo) int { return cmp.Compare(a.DeviceConfigId, b.DeviceConfigId) })
	var addresses []netip.Addr
	for _, text := range first.IpAddress {
		if address, err := netip.ParseAddr(text); err == nil && address.Is4() && address.IsGlobalUnicast() {
			addresses = append(addresses, address)
		}
	}
	return addresses
}
