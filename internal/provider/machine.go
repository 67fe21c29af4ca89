package provider

import (
	"context"
	"sync"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

// machineResource is in state before its VM exists and until after it is gone, so no VM is ever orphaned.
type machineResource struct{ *lifecycleProvider }

func (m machineResource) create(ctx context.Context, in wire.MachineInputs, preview bool) (wire.MachineState, error) {
	if in.Surplus {
		return wire.MachineState{Name: in.Name}, nil
	}
	state := wire.MachineState{Name: in.Name, Prepared: m.runID}
	if preview {
		return state, nil
	}
	c, name, err := m.machine(ctx, in.Name)
	if err != nil {
		return state, err
	}
	first := make([]machine.Name, len(in.Clear))
	for i, text := range in.Clear {
		first[i], err = c.parse(text)
		if err != nil {
			return state, err
		}
	}
	if _, exists, err := c.clusterVMs.Get(ctx, name); err != nil {
		return state, err
	} else if exists {
		return wire.MachineState{Name: in.Name}, c.Keep(ctx, name, first)
	}
	// Before anything is retired, since an image may turn out to be damaged.
	if in.Staging != nil {
		p.GetLogger(ctx).InfoStatus("preparing its image")
		state.Template, err = c.clusterVMs.StageImage(ctx, c.Cluster, name, *in.Staging)
		if err != nil {
			return state, err
		}
	}
	if name.IsControlPlane() {
		if err := c.SetAside(ctx); err != nil {
			return state, err
		}
	}
	c.clusterVMs.Expect(name)
	return state, c.Prepare(ctx, name, in.Address, first)
}

func (m machineResource) diff(ctx context.Context, in wire.MachineInputs, old wire.MachineState) (changes, error) {
	if in.Name != old.Name {
		return changes{"name": p.UpdateReplace, "reason": p.Update}, nil
	}
	if successors, err := m.successors(ctx, in); err != nil || len(successors) == 0 {
		return nil, err
	}
	return changes{"clear": p.Update}, nil
}

// update takes back a replacement of which an old copy of the state has never heard.
func (m machineResource) update(ctx context.Context, in wire.MachineInputs, old wire.MachineState, preview bool) (wire.MachineState, error) {
	if preview {
		return old, nil
	}
	c, name, err := m.machine(ctx, in.Name)
	if err != nil {
		return old, err
	}
	successors, err := m.successors(ctx, in)
	if err != nil {
		return old, err
	}
	return old, c.Keep(ctx, name, successors)
}

// successors lists the later machines of the slot that the plan retires, and that still exist.
func (m machineResource) successors(ctx context.Context, in wire.MachineInputs) (names []machine.Name, err error) {
	own, _ := machine.ParseName(m.config.Cluster.Name, in.Name)
	for _, text := range in.Clear {
		name, _ := machine.ParseName(m.config.Cluster.Name, text)
		if !name.Succeeds(own) {
			continue
		}
		if _, exists, err := m.clusterVMs.Get(ctx, name); err != nil {
			return nil, err
		} else if exists {
			names = append(names, name)
		}
	}
	return names, nil
}

// Delete has nothing to do for a Machine that the program still declares, as after a --replace.
func (l *lifecycleProvider) Delete(ctx context.Context, req p.DeleteRequest) error {
	if wire.CurrentType(req.Urn.Type()) == wire.MachineType && l.isDeclared(wire.MachineType, nameIn(req.Properties)) {
		return nil
	}
	return l.router.Delete(ctx, req)
}

func (m machineResource) delete(ctx context.Context, old wire.MachineState) error {
	c, name, err := m.machine(ctx, old.Name)
	if err != nil {
		return err
	}
	// With no program it is a destroy, though perhaps only of this resource. The ClusterIdentity's delete will know.
	if !m.anyDeclared.Load() {
		if err := c.CheckMachineVisible(ctx, name); err != nil {
			return err
		}
		return c.Discard(ctx, name)
	}
	if err := m.deleteWithPredecessors(ctx, c, name); err != nil {
		return err
	}
	// Deletes come after all that an update makes, so one look is enough.
	m.swept.Do(func() {
		wanted := func(name machine.Name) bool { return m.isDeclared(wire.MachineType, name.String()) }
		if err := c.clusterVMs.DeleteUnusedImages(ctx, c.Cluster.Pools(), wanted); err != nil {
			p.GetLogger(ctx).Warningf("An image that is no longer used may be left: %v", err)
		}
	})
	return nil
}

// deleteWithPredecessors empties a worker's slot that is gone. A recovered state has no resource for a machine whose replacement
// the recovery began, so nothing else would remove that.
func (m machineResource) deleteWithPredecessors(ctx context.Context, c *cluster, name machine.Name) error {
	if m.identity.Owner == "" || name.IsControlPlane() || name.WantedBy(c.Cluster) {
		return c.DeleteMachineResource(ctx, name)
	}
	// A predecessor may have a resource after all, which the engine deletes at the same time.
	turn, _ := m.emptying.LoadOrStore(name.Slot, &sync.Mutex{})
	turn.(*sync.Mutex).Lock()
	defer turn.(*sync.Mutex).Unlock()
	earlier, err := c.clusterVMs.List(ctx, name.Succeeds)
	if err != nil {
		return err
	}
	for _, vm := range earlier {
		if m.isDeclared(wire.MachineType, vm.Name.String()) {
			continue
		}
		if err := c.DeleteMachineResource(ctx, vm.Name); err != nil {
			return err
		}
	}
	return c.DeleteMachineResource(ctx, name)
}
