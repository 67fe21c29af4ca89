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

func (o *Operator) isNamedAside(name machine.Name) bool {
	return o.Cluster.Restore != nil && name.IsControlPlane() && slices.Contains(o.Cluster.Restore.SetAside, name.String())
}

// goesAside tells whether a VM counts as gone already, since the restore will set it aside before it makes another.
func (o *Operator) goesAside(vm machine.VM) bool {
	return o.isNamedAside(vm.Name) && !vm.PoweredOn && !vm.Disconnected
}

// planAside returns the VMs that go aside. It refuses unless that leaves no control plane among the others.
func (o *Operator) planAside(ctx context.Context, others []machine.VM) (aside []machine.VM, err error) {
	if o.Cluster.Restore == nil {
		return nil, nil
	}
	if aside, err = o.Fleet.List(ctx, o.isNamedAside); err != nil || len(aside) == 0 {
		return nil, err
	}
	var problems spec.Problems
	for _, vm := range aside {
		switch {
		case vm.Disconnected:
			problems.Add(setAsideField, "vCenter has lost touch with "+vm.Name.String()+", which may still run",
				"reconnect its host; if that is surely off, remove the host or the VM from the inventory")
		case vm.PoweredOn:
			problems.Add(setAsideField, vm.Name.String()+" is running", "save its data with `slipway backup FILE`, and then power it off in vCenter")
		}
	}
	for _, vm := range others {
		if vm.Name.IsControlPlane() && vm.HasJoined() && !o.isNamedAside(vm.Name) {
			problems.Add(setAsideField, "lacks the control plane "+vm.Name.String()+", and a restore replaces them all", "power it off, and name it too")
		}
	}
	return aside, problems.Err()
}

// SetAside comes before a restore's first VM, which may get the address of an old one.
func (o *Operator) SetAside(ctx context.Context) error {
	if o.Cluster.Restore == nil || len(o.Cluster.Restore.SetAside) == 0 {
		return nil
	}
	release, err := o.turn(ctx, spec.ControlPlanePool)
	if err != nil {
		return err
	}
	defer release()
	others, err := o.observe(ctx, machine.Name.IsControlPlane)
	if err != nil {
		return err
	}
	aside, err := o.planAside(ctx, others)
	if err != nil {
		return err
	}
	for _, vm := range aside {
		o.Progress(ctx, "keeping "+vm.Name.String()+" as "+vm.Name.SetAside())
		if err := o.Fleet.SetAside(ctx, vm); err != nil {
			return err
		}
	}
	return nil
}

// describeAside corrects the planner, which was not shown these VMs and takes them for gone.
func describeAside(plan *planner.Plan, aside []machine.VM) {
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
