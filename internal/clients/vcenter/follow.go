package vcenter

import (
	"context"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/plan/machine"
)

// Follower lists a cluster's VMs again and again, at little cost to vCenter. It is not for concurrent use.
type Follower struct {
	vms   *ClusterVMs
	known map[machine.Name]machine.VM
}

// Follow returns one that knows no VM yet.
func (f *ClusterVMs) Follow() *Follower { return &Follower{vms: f} }

// List returns the cluster's VMs without their guestinfo. Unless all is set, it does not read a serving worker of which the
// collector has no news, so that one's status may be stale. The marks that stop or fence a cluster are on its control planes too.
func (f *Follower) List(ctx context.Context, all bool) ([]machine.VM, error) {
	if all {
		// These would otherwise keep every machine that there ever was.
		f.vms.refs.Clear()
		f.vms.marks.Clear()
		f.known = nil
	}
	refs, err := f.vms.Survey(ctx)
	if err != nil {
		return nil, err
	}
	unchanged := map[machine.Name]machine.VM{}
	for _, ref := range refs {
		vm, known := f.known[ref.Name]
		settled := known && vm.Status.Phase == machine.Joined && vm.HasServed() && !vm.Stopped && !vm.Name.IsFirstFenced()
		if settled && vm.Ref == ref.ref.Value && vm.Revision == f.vms.client.watch.revision(ref.ref) {
			unchanged[vm.Name] = vm
		}
	}
	vms, err := f.vms.List(ctx, func(name machine.Name) bool {
		_, skipped := unchanged[name]
		return !skipped
	})
	if err != nil {
		return nil, err
	}
	for _, vm := range unchanged {
		vms = append(vms, vm)
	}
	slices.SortFunc(vms, func(a, b machine.VM) int { return strings.Compare(a.Name.String(), b.Name.String()) })
	f.known = map[machine.Name]machine.VM{}
	for i := range vms {
		vms[i].Guestinfo = nil
		f.known[vms[i].Name] = vms[i]
	}
	return vms, nil
}
