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

	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/machine"
)

// markProperty fetches one key, where the whole extraConfig of every VM in vCenter would be megabytes.
var markProperty = fmt.Sprintf("config.extraConfig[%q]", machine.MarkKey)

var vmProperties = []string{
	"name", "config.uuid", "config.instanceUuid", "config.guestId", "config.template", "config.extraConfig",
	"runtime.powerState", "runtime.connectionState", "guest.net",
}

// Fleet is one cluster's VMs. They are found by their mark, wherever they were moved and whatever they were
// renamed to.
type Fleet struct {
	client      *Client
	cluster, id string
	// refs spares a search of the inventory each time a guest is polled.
	refs     sync.Map
	expected sync.Map

	importing, ruling sync.Mutex
}

// Fleet returns the VMs of the cluster with this name and ID.
func (c *Client) Fleet(cluster, id string) *Fleet { return &Fleet{client: c, cluster: cluster, id: id} }

// Expect announces a clone, which vCenter lists before it can say anything about it.
func (f *Fleet) Expect(name machine.Name) { f.expected.Store(name, true) }

// Sighting is any VM that is named like one of a cluster's machines or carries a mark of a cluster by its name.
type Sighting struct {
	Name machine.Name
	// Mark is zero on a VM that Slipway has not configured.
	Mark machine.Mark
	ref  types.ManagedObjectReference
}

// Survey lists all VMs that could be taken for the cluster's, whoever owns them.
func (f *Fleet) Survey(ctx context.Context) (sightings []Sighting, err error) {
	err = f.client.do(ctx, func(ctx context.Context, client *vim25.Client) error {
		sightings, err = f.survey(ctx, client)
		return err
	})
	return sightings, err
}

func (f *Fleet) survey(ctx context.Context, client *vim25.Client) ([]Sighting, error) {
	objects, err := retrieveAll(ctx, client, []string{"VirtualMachine"}, []string{"name", markProperty, "runtime.connectionState"})
	if err != nil {
		return nil, err
	}
	var sightings []Sighting
	for _, found := range objects {
		sighting := Sighting{ref: found.Obj}
		name := valueOf[string](found, "name")
		text, _ := valueOf[types.OptionValue](found, markProperty).Value.(string)
		if json.Unmarshal([]byte(text), &sighting.Mark) == nil && sighting.Mark.Cluster == f.cluster {
			name = sighting.Mark.Name
		}
		var ok bool
		if sighting.Name, ok = machine.ParseName(f.cluster, name); !ok {
			continue
		}
		if _, cloning := f.expected.Load(sighting.Name); !cloning {
			if err := checkReadable(found, text != ""); err != nil {
				return nil, fmt.Errorf("cannot tell whose the VM %s is, because %w", name, err)
			}
		}
		sightings = append(sightings, sighting)
	}
	return sightings, nil
}

// checkReadable fails for a VM whose mark may be there unseen, as on lost storage. That is not the same as gone.
func checkReadable(vm types.ObjectContent, marked bool) error {
	if len(vm.MissingSet) > 0 {
		return fmt.Errorf("vCenter fails to read its %s", vm.MissingSet[0].Path)
	}
	state := valueOf[types.VirtualMachineConnectionState](vm, "runtime.connectionState")
	if !marked && state != "" && state != types.VirtualMachineConnectionStateConnected {
		return fmt.Errorf("it is %s; wait if it is being cloned, or else mend it or remove it from the inventory", state)
	}
	return nil
}

// List returns the cluster's configured VMs whose names pass a test.
func (f *Fleet) List(ctx context.Context, want func(machine.Name) bool) ([]machine.VM, error) {
	return f.find(ctx, func(s Sighting) bool { return s.Mark.ClusterID == f.id && want(s.Name) })
}

// Get returns the VM of one machine, which may be a clone that was interrupted before it got its mark.
func (f *Fleet) Get(ctx context.Context, name machine.Name) (machine.VM, bool, error) {
	if cached, ok := f.refs.Load(name); ok {
		var vms []machine.VM
		err := f.client.do(ctx, func(ctx context.Context, client *vim25.Client) (err error) {
			vms, err = f.read(ctx, client, []Sighting{cached.(Sighting)})
			return err
		})
		if err != nil && !isGone(err) {
			return machine.VM{}, false, err
		}
		if len(vms) == 1 {
			return vms[0], true, nil
		}
	}
	vms, err := f.find(ctx, func(s Sighting) bool { return s.Name == name && (s.Mark.ClusterID == f.id || s.Mark.ClusterID == "") })
	if err != nil || len(vms) == 0 {
		return machine.VM{}, false, err
	}
	return vms[0], true, nil
}

func (f *Fleet) find(ctx context.Context, want func(Sighting) bool) (vms []machine.VM, err error) {
	err = f.client.do(ctx, func(ctx context.Context, client *vim25.Client) error {
		sightings, err := f.survey(ctx, client)
		if err != nil {
			return err
		}
		// One VM deleted between the two requests fails the second for all.
		if vms, err = f.read(ctx, client, slices.DeleteFunc(sightings, func(s Sighting) bool { return !want(s) })); isGone(err) {
			return errUnsettled
		}
		return err
	})
	return vms, err
}

// read fetches the sighted VMs and keeps those that are the cluster's own.
func (f *Fleet) read(ctx context.Context, client *vim25.Client, sightings []Sighting) ([]machine.VM, error) {
	if len(sightings) == 0 {
		return nil, nil
	}
	byRef, refs := map[string]Sighting{}, make([]types.ManagedObjectReference, len(sightings))
	for i, s := range sightings {
		byRef[s.ref.Value], refs[i] = s, s.ref
	}
	var objects []mo.VirtualMachine
	if err := property.DefaultCollector(client).Retrieve(ctx, refs, vmProperties, &objects); err != nil {
		return nil, err
	}
	var vms []machine.VM
	var copies []machine.Name
	seen := map[machine.Name]bool{}
	for _, found := range objects {
		sighting := byRef[found.Self.Value]
		vm, ours, err := convert(found, sighting)
		if err != nil {
			return nil, err
		}
		if !ours {
			continue
		}
		if vm.Status.InstanceUUID != found.Config.InstanceUuid {
			copies = append(copies, vm.Name)
			continue
		}
		if seen[vm.Name] {
			return nil, fmt.Errorf("two VMs claim to be the machine %s; delete or rename the copy", vm.Name)
		}
		seen[vm.Name], vms = true, append(vms, vm)
		if sighting.Mark.ClusterID != "" {
			f.refs.Store(vm.Name, sighting)
		}
	}
	for _, name := range copies {
		if !seen[name] {
			return nil, fmt.Errorf("the VM %s is a copy of the machine by that name, which is gone; rename or delete it", name)
		}
	}
	slices.SortFunc(vms, func(a, b machine.VM) int { return strings.Compare(a.Name.String(), b.Name.String()) })
	return vms, nil
}

func convert(found mo.VirtualMachine, sighting Sighting) (vm machine.VM, ours bool, err error) {
	if found.Config == nil {
		return vm, false, fmt.Errorf("vCenter has no configuration for the VM %s; if it is still being cloned, try again", found.Name)
	}
	vm = machine.VM{
		Name: sighting.Name, Ref: found.Self.Value, Mark: sighting.Mark,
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
		} else if key == machine.StatusKey && value != "" {
			if err := json.Unmarshal([]byte(value), &vm.Status); err != nil {
				return vm, false, fmt.Errorf("the key %s of the VM %s is damaged: %w", key, found.Name, err)
			}
		}
	}
	name, instance := vm.Name.String(), found.Config.InstanceUuid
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
