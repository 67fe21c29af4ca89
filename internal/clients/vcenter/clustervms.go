package vcenter

import (
	"context"
	"fmt"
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

const pollInterval = 200 * time.Millisecond

var vmProperties = []string{
	"name", "config.uuid", "config.instanceUuid", "config.guestId", "config.template", "config.extraConfig",
	"runtime.powerState", "runtime.connectionState", "guest.net",
}

// ClusterVMs is one cluster's VMs. They are found by their mark, wherever they were moved and whatever they were
// renamed to.
type ClusterVMs struct {
	client      *Client
	cluster, id string
	// refs caches each machine's VMRef, so that reading a guest needs no survey.
	refs sync.Map
	// expected has the names of the clones that are under way.
	expected sync.Map
	// marks caches decoded marks by their text.
	marks sync.Map

	importMu, ruleMu sync.Mutex
}

// ClusterVMs returns the VMs of the cluster with this name and ID.
func (c *Client) ClusterVMs(cluster, id string) *ClusterVMs {
	return &ClusterVMs{client: c, cluster: cluster, id: id}
}

// Expect announces a clone, which vCenter lists before it can say anything about it.
func (f *ClusterVMs) Expect(name machine.Name) { f.expected.Store(name, true) }

// List returns the cluster's configured VMs whose names pass a test.
func (f *ClusterVMs) List(ctx context.Context, want func(machine.Name) bool) ([]machine.VM, error) {
	return f.find(ctx, want, func(mark machine.Mark) bool { return mark.ClusterID == f.id })
}

// Get returns the VM of one machine, which may be a clone that was interrupted before it got its mark.
func (f *ClusterVMs) Get(ctx context.Context, name machine.Name) (machine.VM, bool, error) {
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
	oursOrUnmarked := func(mark machine.Mark) bool { return mark.ClusterID == f.id || mark.ClusterID == "" }
	vms, err := f.find(ctx, func(other machine.Name) bool { return other == name }, oursOrUnmarked)
	if err != nil || len(vms) == 0 {
		return machine.VM{}, false, err
	}
	return vms[0], true, nil
}

func (f *ClusterVMs) find(ctx context.Context, named func(machine.Name) bool, marked func(machine.Mark) bool) (vms []machine.VM, err error) {
	err = f.client.do(ctx, func(ctx context.Context, client *vim25.Client) error {
		vmRefs, err := f.survey(ctx, client, named)
		if err != nil {
			return err
		}
		vms, err = f.read(ctx, client, slices.DeleteFunc(vmRefs, func(s VMRef) bool { return !marked(s.Mark) }))
		return f.retryIfGone(ctx, err)
	})
	return vms, err
}

// AwaitGuestinfo returns once a guest has written to guestinfo since its VM was read, or at the limit. Concurrent
// callers share their requests. If vCenter reports no such changes, callers are only slower.
func (f *ClusterVMs) AwaitGuestinfo(ctx context.Context, vm machine.VM, limit time.Duration) error {
	watch := f.client.watch
	ref := reference("VirtualMachine", vm.Ref)
	for deadline := time.Now().Add(limit); time.Now().Before(deadline) && watch.revision(ref) == vm.Revision; {
		if err := wait.Pause(ctx, pollInterval); err != nil {
			return err
		}
		err := f.client.do(ctx, func(ctx context.Context, client *vim25.Client) error {
			return watch.catchUp(ctx, client, time.Now().Add(-pollInterval))
		})
		if err != nil {
			// The read that follows says what is wrong.
			return wait.Pause(ctx, time.Until(deadline))
		}
	}
	return ctx.Err()
}

// read fetches the VMs that a survey has found, and keeps those that are the cluster's own.
func (f *ClusterVMs) read(ctx context.Context, client *vim25.Client, vmRefs []VMRef) ([]machine.VM, error) {
	if len(vmRefs) == 0 {
		return nil, nil
	}
	byRef := map[string]VMRef{}
	refs := make([]types.ManagedObjectReference, len(vmRefs))
	for i, s := range vmRefs {
		// The revision is taken before the read, so that no change is missed between the two.
		s.revision = f.client.watch.revision(s.ref)
		byRef[s.ref.Value] = s
		refs[i] = s.ref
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
		vm, ours, err := toMachineVM(found, vmRef)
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
			return nil, fmt.Errorf(
				"two VMs claim to be the machine %s; power off the one that is not in use, and remove it from the inventory", vm.Name)
		}
		seen[vm.Name] = true
		vms = append(vms, vm)
		if vmRef.Mark.ClusterID != "" {
			f.refs.Store(vm.Name, vmRef)
		}
	}
	for name, instance := range copies {
		// Only the user knows whether this is a restored machine, or a copy that no roll may destroy.
		if !seen[name] {
			return nil, fmt.Errorf(
				"the VM %s is a copy of the machine by that name, which vCenter does not show. If it was restored in that "+
					"one's place, take it back: add the advanced parameter %s=%s to it, as with `govc vm.change -vm %[1]s -e %[2]s=%[3]s`. "+
					"Otherwise power it off and rename it", name, machine.TakeBackKey, instance)
		}
	}
	machine.SettleStopped(vms)
	slices.SortFunc(vms, func(a, b machine.VM) int { return strings.Compare(a.Name.String(), b.Name.String()) })
	return vms, nil
}
