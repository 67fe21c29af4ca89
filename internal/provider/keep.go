package provider

import (
	"context"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

// These are the resources that act otherwise in a recovery, or in another update that holds machines back.

// keptInit lets a recovery's preview reach the cluster, as that of any stack whose cluster runs.
type keptInit struct{ clusterInit }

func (i keptInit) create(ctx context.Context, in wire.ClusterInitInputs, preview bool) (wire.ClusterInitState, error) {
	state, err := i.clusterInit.create(ctx, in, preview)
	if err != nil || !preview || i.identity.Owner == "" {
		return state, err
	}
	c, err := i.cluster(ctx)
	if err != nil {
		return state, err
	}
	if initState, err := c.InitState(ctx); err != nil || initState != lifecycle.Running {
		return state, err
	}
	state.Server = c.APIAddress.ForSlipway(c.Cluster.Endpoint).URL()
	return state, nil
}

// keptNode leaves a node alone that is held back, or that has lost its slot and is still declared.
type keptNode struct{ node }

func (n keptNode) diff(ctx context.Context, in wire.NodeInputs, old wire.NodeState) (changes, error) {
	found, err := n.node.diff(ctx, in, old)
	if in.Held {
		delete(found, "labels")
		delete(found, "taints")
		delete(found, "tags")
	}
	return found, err
}

// update records, for a node that is held back, only that its certificates were renewed.
func (n keptNode) update(ctx context.Context, in wire.NodeInputs, state wire.NodeState, preview bool) (wire.NodeState, error) {
	if !in.Held {
		return n.node.update(ctx, in, state, preview)
	}
	if preview {
		return state, nil
	}
	c, err := n.cluster(ctx)
	if err != nil {
		return state, err
	}
	state.CertificateExpiry, err = c.certificateExpiry(ctx, state)
	return state, err
}

// delete does nothing while the machine is declared without a slot.
func (n keptNode) delete(ctx context.Context, old wire.NodeState) error {
	name, _ := machine.ParseName(n.config.Cluster.Name, old.Name)
	if n.isDeclared(wire.MachineType, old.Name) && !name.WantedBy(*n.config.Cluster) {
		return nil
	}
	return n.node.delete(ctx, old)
}

// keptAddons follows the control planes that run instead of the settings. As the control plane's last step, it finishes a recovery.
type keptAddons struct{ addons }

// unfinished returns the VMs on which a recovery is marked as under way.
func (a keptAddons) unfinished(ctx context.Context) ([]machine.VM, error) {
	if a.identity.Owner == "" {
		return nil, nil
	}
	vms, err := a.clusterVMs.List(ctx, lifecycle.Everything)
	return slices.DeleteFunc(vms, func(vm machine.VM) bool { return !machine.IsRecovering([]machine.VM{vm}, a.identity.Owner) }), err
}

func (a keptAddons) create(ctx context.Context, in wire.KubeadmAddons, preview bool) (wire.KubeadmAddons, error) {
	marked, err := a.unfinished(ctx)
	switch {
	case err != nil:
		return in, err
	case in.KeepHealthy || len(marked) > 0:
		return a.follow(ctx, in, marked, preview)
	}
	return a.addons.create(ctx, in, preview)
}

func (a keptAddons) diff(ctx context.Context, in, old wire.KubeadmAddons) (changes, error) {
	if marked, err := a.unfinished(ctx); err != nil || len(marked) > 0 {
		return changes{"recovery": p.Update}, err
	}
	// follow moves no image.
	if in.KeepHealthy {
		in.ImageRepository = old.ImageRepository
	}
	return a.addons.diff(ctx, in, old)
}

func (a keptAddons) update(ctx context.Context, in, old wire.KubeadmAddons, preview bool) (wire.KubeadmAddons, error) {
	marked, err := a.unfinished(ctx)
	switch {
	case err != nil:
		return old, err
	case in.KeepHealthy || len(marked) > 0:
		return a.follow(ctx, old, marked, preview)
	}
	return a.addons.update(ctx, in, old, preview)
}

// follow records the version of the oldest control plane, so that an ordinary update does the rest.
func (a keptAddons) follow(ctx context.Context, state wire.KubeadmAddons, marked []machine.VM, preview bool) (wire.KubeadmAddons, error) {
	state.KeepHealthy = false
	if preview {
		return state, nil
	}
	c, err := a.cluster(ctx)
	if err != nil {
		return state, err
	}
	vms, err := a.clusterVMs.List(ctx, machine.Name.IsControlPlane)
	if err != nil {
		return state, err
	}
	vms = slices.DeleteFunc(vms, func(vm machine.VM) bool { return !vm.HasJoined() })
	if len(vms) > 0 {
		state.KubernetesVersion = slices.MinFunc(vms, func(a, b machine.VM) int { return a.Mark.Version.Compare(b.Mark.Version) }).Mark.Version
	}
	if err := c.ApproveKubeletCSRs(ctx); err != nil {
		return state, err
	}
	if err := c.hideFlags(ctx); err != nil {
		return state, err
	}
	// This never goes back to an older version.
	if err := c.API.UpgradeAddons(ctx, state.KubernetesVersion); err != nil {
		return state, err
	}
	for _, vm := range marked {
		if err := a.clusterVMs.SetOwner(ctx, vm, machine.Ownership{ClusterID: a.identity.ID, Owner: a.identity.Owner}); err != nil {
			return state, err
		}
	}
	return state, nil
}
