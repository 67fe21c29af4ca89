package vcenter

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/plan/machine"
)

// keyProperty names one key, where the whole extraConfig of every VM in vCenter would be megabytes.
func keyProperty(key string) string { return fmt.Sprintf("config.extraConfig[%q]", key) }

var (
	markProperty    = keyProperty(machine.MarkKey)
	sightProperties = []string{"name", markProperty, "runtime.connectionState"}
)

// VMRef is any VM that is named like one of a cluster's machines or carries a mark of a cluster by its name.
type VMRef struct {
	Name machine.Name
	// Mark is zero on a VM that Slipway has not configured.
	Mark     machine.Mark
	ref      types.ManagedObjectReference
	revision uint64
}

func anyName(machine.Name) bool { return true }

// Survey lists all VMs that could be taken for the cluster's, whoever owns them.
func (f *Fleet) Survey(ctx context.Context) (vmRefs []VMRef, err error) {
	err = f.client.do(ctx, func(ctx context.Context, client *vim25.Client) error {
		vmRefs, err = f.survey(ctx, client, anyName)
		return err
	})
	return vmRefs, err
}

// Holders names the cluster's machines whose VMs were made with an address.
func (f *Fleet) Holders(ctx context.Context, address netip.Addr) (names []machine.Name, err error) {
	if !address.IsValid() {
		return nil, nil
	}
	vms, err := f.find(ctx, anyName, func(mark machine.Mark) bool { return mark.ClusterID == f.id && mark.Address == address })
	for _, vm := range vms {
		names = append(names, vm.Name)
	}
	return names, err
}

// survey sights the VMs whose names pass a test.
func (f *Fleet) survey(ctx context.Context, client *vim25.Client, want func(machine.Name) bool) (vmRefs []VMRef, err error) {
	if err := f.client.watch.catchUp(ctx, client, time.Now()); err != nil {
		return nil, err
	}
	var doubtful []types.ManagedObjectReference
	for ref, vm := range f.client.watch.all() {
		vmRef, alike := f.sight(vm.ObjectContent)
		switch {
		case !alike:
		// A clone starts with no mark, or with that of its template.
		case vmRef.Mark.ClusterID != "" && vmRef.Mark.Name != valueOf[string](vm.ObjectContent, "name"):
			doubtful = append(doubtful, ref)
		case !want(vmRef.Name):
		case vmRef.Mark.ClusterID == "" || len(vm.MissingSet) > 0:
			doubtful = append(doubtful, ref)
		default:
			vmRefs = append(vmRefs, vmRef)
		}
	}
	more, err := f.resight(ctx, client, doubtful)
	vmRefs = append(vmRefs, slices.DeleteFunc(more, func(s VMRef) bool { return !want(s.Name) })...)
	slices.SortFunc(vmRefs, func(a, b VMRef) int { return strings.Compare(a.ref.Value, b.ref.Value) })
	return vmRefs, err
}

// resight asks the VMs themselves. A machine's own mark never changes, but that a VM lacks it must not be old news.
func (f *Fleet) resight(ctx context.Context, client *vim25.Client, refs []types.ManagedObjectReference) (vmRefs []VMRef, err error) {
	if len(refs) == 0 {
		return nil, nil
	}
	var objects []types.ObjectContent
	if err := property.DefaultCollector(client).Retrieve(ctx, refs, sightProperties, &objects); err != nil {
		return nil, f.unsettled(ctx, err)
	}
	for _, found := range objects {
		if err := checkSession(found.MissingSet); err != nil {
			return nil, err
		}
		vmRef, alike := f.sight(found)
		if !alike {
			continue
		}
		if _, cloning := f.expected.Load(vmRef.Name); !cloning && !f.isAnothers(vmRef, found) {
			if err := checkReadable(found); err != nil {
				return nil, fmt.Errorf("cannot tell whose the VM %s is, because %w", vmRef.Name, err)
			}
		}
		vmRefs = append(vmRefs, vmRef)
	}
	return vmRefs, nil
}

// isAnothers tells whether a VM whose mark cannot be read belongs to a cluster with a longer name: to prod,
// prod-eu-general-0-g1 looks like a machine of a pool eu-general. It is taken to if this cluster has no machine in such a
// pool, and the other has some or the VM is still being cloned.
func (f *Fleet) isAnothers(vmRef VMRef, vm types.ObjectContent) bool {
	if !strings.Contains(vmRef.Name.Pool, "-") || checkReadable(vm) == nil {
		return false
	}
	anothers := valueOf[types.VirtualMachineConnectionState](vm, "runtime.connectionState") == types.VirtualMachineConnectionStateDisconnected
	for _, other := range f.client.watch.all() {
		mark := f.decodeMark(markOf(other.ObjectContent))
		if name, _ := machine.ParseName(f.cluster, mark.Name); mark.Cluster == f.cluster && name.Pool == vmRef.Name.Pool {
			return false
		}
		anothers = anothers || len(mark.Cluster) > len(f.cluster) && strings.HasPrefix(vmRef.Name.String(), mark.Cluster+"-")
	}
	return anothers
}

// unsettled asks for another attempt if a VM was deleted since it was sighted, which fails a request for all.
func (f *Fleet) unsettled(ctx context.Context, err error) error {
	if !isGone(err) {
		return err
	}
	f.client.watch.distrust(ctx)
	return errUnsettled
}

func markOf(vm types.ObjectContent) string {
	text, _ := valueOf[types.OptionValue](vm, markProperty).Value.(string)
	return text
}

func (f *Fleet) sight(vm types.ObjectContent) (vmRef VMRef, alike bool) {
	name := valueOf[string](vm, "name")
	if vmRef.Mark = f.decodeMark(markOf(vm)); vmRef.Mark.Cluster == f.cluster {
		name = vmRef.Mark.Name
	}
	vmRef.ref = vm.Obj
	vmRef.Name, alike = machine.ParseName(f.cluster, name)
	return vmRef, alike
}

// decodeMark remembers, since each of a large cluster's surveys meets every mark again. A damaged one is none.
func (f *Fleet) decodeMark(text string) (mark machine.Mark) {
	if known, ok := f.marks.Load(text); ok {
		return known.(machine.Mark)
	}
	if json.Unmarshal([]byte(text), &mark) != nil {
		mark = machine.Mark{}
	}
	f.marks.Store(text, mark)
	return mark
}

// checkReadable fails for a VM whose mark may be there unseen, as on lost storage. That is not the same as gone.
func checkReadable(vm types.ObjectContent) error {
	if len(vm.MissingSet) > 0 {
		return fmt.Errorf("vCenter fails to read its %s", vm.MissingSet[0].Path)
	}
	state := valueOf[types.VirtualMachineConnectionState](vm, "runtime.connectionState")
	if markOf(vm) == "" && state != "" && state != types.VirtualMachineConnectionStateConnected {
		return fmt.Errorf("it is %s; wait if it is being cloned, or else mend it or remove it from the inventory", state)
	}
	return nil
}
