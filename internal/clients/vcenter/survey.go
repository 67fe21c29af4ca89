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
	markProperty     = keyProperty(machine.MarkKey)
	surveyProperties = []string{"name", markProperty, "runtime.connectionState"}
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
func (f *ClusterVMs) Survey(ctx context.Context) (vmRefs []VMRef, err error) {
	err = f.client.do(ctx, func(ctx context.Context, client *vim25.Client) error {
		vmRefs, err = f.survey(ctx, client, anyName)
		return err
	})
	return vmRefs, err
}

// Holders names the cluster's machines whose VMs were made with an address.
func (f *ClusterVMs) Holders(ctx context.Context, address netip.Addr) (names []machine.Name, err error) {
	if !address.IsValid() {
		return nil, nil
	}
	vms, err := f.find(ctx, anyName, func(mark machine.Mark) bool { return mark.ClusterID == f.id && mark.Address == address })
	for _, vm := range vms {
		names = append(names, vm.Name)
	}
	return names, err
}

// survey finds the VMs whose names pass a test.
func (f *ClusterVMs) survey(ctx context.Context, client *vim25.Client, want func(machine.Name) bool) (vmRefs []VMRef, err error) {
	if err := f.client.watch.catchUp(ctx, client, time.Now()); err != nil {
		return nil, err
	}
	var doubtful []types.ManagedObjectReference
	for ref, vm := range f.client.watch.all() {
		vmRef, matches := f.vmRefOf(vm.ObjectContent)
		switch {
		case !matches:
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
	more, err := f.reread(ctx, client, doubtful)
	vmRefs = append(vmRefs, slices.DeleteFunc(more, func(s VMRef) bool { return !want(s.Name) })...)
	slices.SortFunc(vmRefs, func(a, b VMRef) int { return strings.Compare(a.ref.Value, b.ref.Value) })
	return vmRefs, err
}

// reread reads the marks from the VMs themselves. A cached mark is never stale, but a cached absence of one may be.
func (f *ClusterVMs) reread(ctx context.Context, client *vim25.Client, refs []types.ManagedObjectReference) (vmRefs []VMRef, err error) {
	if len(refs) == 0 {
		return nil, nil
	}
	var objects []types.ObjectContent
	if err := property.DefaultCollector(client).Retrieve(ctx, refs, surveyProperties, &objects); err != nil {
		return nil, f.retryIfGone(ctx, err)
	}
	for _, found := range objects {
		if err := checkSession(found.MissingSet); err != nil {
			return nil, err
		}
		vmRef, matches := f.vmRefOf(found)
		if !matches {
			continue
		}
		if _, cloning := f.expected.Load(vmRef.Name); !cloning && !f.belongsToOtherCluster(vmRef, found) {
			if err := checkReadable(found); err != nil {
				return nil, fmt.Errorf("cannot tell whose the VM %s is, because %w", vmRef.Name, err)
			}
		}
		vmRefs = append(vmRefs, vmRef)
	}
	return vmRefs, nil
}

// belongsToOtherCluster tells whether a VM whose mark cannot be read belongs to a cluster with a longer name. To the cluster prod,
// prod-eu-general-0-g1 looks like a machine of its pool eu-general. The VM counts as the other's if this cluster has no
// machine in such a pool, and either the other cluster has machines or the VM is still being cloned.
func (f *ClusterVMs) belongsToOtherCluster(vmRef VMRef, vm types.ObjectContent) bool {
	if !strings.Contains(vmRef.Name.Pool, "-") || checkReadable(vm) == nil {
		return false
	}
	others := valueOf[types.VirtualMachineConnectionState](vm, "runtime.connectionState") == types.VirtualMachineConnectionStateDisconnected
	for _, other := range f.client.watch.all() {
		mark := f.decodeMark(markOf(other.ObjectContent))
		if name, _ := machine.ParseName(f.cluster, mark.Name); mark.Cluster == f.cluster && name.Pool == vmRef.Name.Pool {
			return false
		}
		others = others || len(mark.Cluster) > len(f.cluster) && strings.HasPrefix(vmRef.Name.String(), mark.Cluster+"-")
	}
	return others
}

// retryIfGone asks for another attempt if a VM was deleted since the survey, which fails the request for all of them.
func (f *ClusterVMs) retryIfGone(ctx context.Context, err error) error {
	if !isGone(err) {
		return err
	}
	f.client.watch.invalidate(ctx)
	return errTryAgain
}

func markOf(vm types.ObjectContent) string {
	text, _ := valueOf[types.OptionValue](vm, markProperty).Value.(string)
	return text
}

func (f *ClusterVMs) vmRefOf(vm types.ObjectContent) (vmRef VMRef, matches bool) {
	name := valueOf[string](vm, "name")
	vmRef.Mark = f.decodeMark(markOf(vm))
	if vmRef.Mark.Cluster == f.cluster {
		name = vmRef.Mark.Name
	}
	vmRef.ref = vm.Obj
	vmRef.Name, matches = machine.ParseName(f.cluster, name)
	return vmRef, matches
}

// decodeMark caches its results, since every survey meets every mark again. A damaged mark counts as none.
func (f *ClusterVMs) decodeMark(text string) (mark machine.Mark) {
	if known, ok := f.marks.Load(text); ok {
		return known.(machine.Mark)
	}
	if json.Unmarshal([]byte(text), &mark) != nil {
		mark = machine.Mark{}
	}
	f.marks.Store(text, mark)
	return mark
}

// checkReadable fails for a VM that may have a mark which vCenter cannot read, as when its storage is lost.
func checkReadable(vm types.ObjectContent) error {
	if len(vm.MissingSet) > 0 {
		return fmt.Errorf("vCenter fails to read its %s", vm.MissingSet[0].Path)
	}
	state := valueOf[types.VirtualMachineConnectionState](vm, "runtime.connectionState")
	if markOf(vm) == "" && state != "" && state != types.VirtualMachineConnectionStateConnected {
		return fmt.Errorf("it is %s; wait if it is being cloned, or else repair it or remove it from the inventory", state)
	}
	return nil
}
