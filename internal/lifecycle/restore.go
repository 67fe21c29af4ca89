package lifecycle

import (
	"context"
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
)

// A restore never destroys what is left of the old control plane, which may hold newer data than the snapshot.

const setAsideField = "restore.setAside"

func isNamedInSetAside(restore *spec.Restore, name machine.Name) bool {
	return restore != nil && name.IsControlPlane() && slices.Contains(restore.SetAside, name.String())
}

// WillBeSetAside tells whether a VM already counts as gone, because the restore will set it aside before it makes another.
func WillBeSetAside(restore *spec.Restore, vm machine.VM) bool {
	return isNamedInSetAside(restore, vm.Name) && !vm.PoweredOn && !vm.Disconnected
}

func (o *Operator) isNamedInSetAside(name machine.Name) bool {
	return isNamedInSetAside(o.Cluster.Restore, name)
}

func (o *Operator) willBeSetAside(vm machine.VM) bool { return WillBeSetAside(o.Cluster.Restore, vm) }

// planSetAside returns the VMs that the restore sets aside. It fails unless they are powered off, and include every control plane.
func (o *Operator) planSetAside(ctx context.Context, others []machine.VM) (aside []machine.VM, err error) {
	if o.Cluster.Restore == nil {
		return nil, nil
	}
	aside, err = o.ClusterVMs.List(ctx, o.isNamedInSetAside)
	if err != nil || len(aside) == 0 {
		return nil, err
	}
	var problems spec.Problems
	for _, vm := range aside {
		switch {
		case vm.Disconnected:
			problems.Add(setAsideField, "vCenter has lost touch with "+vm.Name.String()+", which may still run",
				"reconnect its host; if that is surely off, remove the host or the VM from the inventory")
		case vm.PoweredOn:
			problems.Add(setAsideField, vm.Name.String()+" is running",
				"save its data with `slipway backup FILE`, and then power it off in vCenter")
		}
	}
	for _, vm := range others {
		if vm.Name.IsControlPlane() && vm.HasJoined() && !o.isNamedInSetAside(vm.Name) {
			problems.Add(setAsideField, "lacks the control plane "+vm.Name.String()+", and a restore replaces them all",
				"power it off, and name it too")
		}
	}
	return aside, problems.Err()
}

// SetAside takes the old control plane's VMs out of the cluster and keeps them. It runs before a restore makes
// its first VM, which may get the address of an old one.
func (o *Operator) SetAside(ctx context.Context) error {
	if o.Cluster.Restore == nil || len(o.Cluster.Restore.SetAside) == 0 {
		return nil
	}
	release, err := o.lockPool(ctx, spec.ControlPlanePool)
	if err != nil {
		return err
	}
	defer release()
	others, err := o.observeVMs(ctx, machine.Name.IsControlPlane)
	if err != nil {
		return err
	}
	aside, err := o.planSetAside(ctx, others)
	if err != nil {
		return err
	}
	for _, vm := range aside {
		o.Progress(ctx, "keeping "+vm.Name.String()+" as "+vm.Name.SetAside())
		if err := o.ClusterVMs.SetAside(ctx, vm); err != nil {
			return err
		}
	}
	return nil
}

// describeSetAside corrects the plan's reasons. The planner was not shown these VMs, and takes them for deleted.
func describeSetAside(plan *planner.Plan, aside []machine.VM) {
	for _, vm := range aside {
		entries := plan.Pools[vm.Name.Pool]
		if vm.Name.Index >= len(entries) {
			continue
		}
		entry := &entries[vm.Name.Index]
		entry.Reason = fmt.Sprintf("the restore keeps %s as %s, with no network adapter", vm.Name, vm.Name.SetAside())
		for i, change := range plan.Forecast.Changes {
			if change.Node == entry.Name {
				plan.Forecast.Changes[i].Reason = entry.Reason
			}
		}
	}
}

// checkTakenBack refuses to keep a restored VM whose BIOS UUID is new. A Node's provider ID cannot change, and the vSphere
// plugin, the cloud controller and the CSI driver all find the VM by the old one.
func (o *Operator) checkTakenBack(ctx context.Context, in planner.Input, plan planner.Plan) (problems spec.Problems) {
	ctx, cancel := context.WithTimeout(ctx, optionalTimeout)
	defer cancel()
	retired := plan.Forecast.Retired()
	for _, vm := range in.Nodes() {
		if !vm.TakenBack || slices.Contains(retired, vm.Name.String()) {
			continue
		}
		// An API that does not answer may need this very VM, so that stops nothing. The next update checks again.
		node, found, err := o.API.Node(ctx, vm.Name.String())
		if err == nil && found && node.ProviderID != vm.ProviderID() {
			problems.Add("replace", "the restored VM "+vm.Name.String()+" has a new BIOS UUID, and its Node still has "+node.ProviderID,
				"add its name here, or power it off and give it that UUID again, as with `govc vm.change -uuid`")
		}
	}
	return problems
}
