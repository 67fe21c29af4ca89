package provider

import (
	"context"
	"maps"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

// node is a machine's membership of the cluster.
type node struct{ *lifecycleProvider }

func (n node) create(ctx context.Context, in wire.NodeInputs, preview bool) (wire.NodeState, error) {
	state := wire.NodeState{NodeInputs: in}
	if preview {
		return state, nil
	}
	c, name, err := n.machine(ctx, in.Name)
	if err != nil {
		return state, err
	}
	vm, err := c.Join(ctx, name)
	state.Address, state.ProviderID, state.CertificateExpiry = vm.Status.Address, vm.ProviderID(), vm.Status.CertificateExpiry
	state.Claim = vm.Status.Claims
	// An earlier update may have sent it the agent.
	if err == nil && vm.HasChannel() && c.Cluster.MaintenanceChannel.Disabled {
		err = c.ChangeInPlace(ctx, []machine.Name{name})
	}
	// Its predecessor is gone by now, so a rule never has more VMs than the pool. The rule's own resource comes
	// only after the whole roll, and reports what fails.
	if pool, _ := c.Cluster.Pool(name.Pool); err == nil && c.Cluster.KeepsApart(pool) {
		_, _ = rule(n).apply(ctx, name.Pool, false)
	}
	return state, err
}

func (n node) diff(ctx context.Context, in wire.NodeInputs, old wire.NodeState) (changes, error) {
	found := changes{}
	if in.Name != old.Name {
		found["name"] = p.UpdateReplace
	} else if in.VM != old.VM {
		found["vm"] = p.UpdateReplace
	}
	if !maps.Equal(in.Labels, old.Labels) {
		found["labels"] = p.Update
	}
	if !slices.Equal(in.Taints, old.Taints) {
		found["taints"] = p.Update
	}
	if !slices.Equal(in.Tags, old.Tags) {
		found["tags"] = p.Update
	}
	if len(found) > 0 {
		return found, nil
	}
	return n.drift(ctx, old)
}

// drift finds the labels and taints that were taken off or changed by hand.
func (n node) drift(ctx context.Context, state wire.NodeState) (changes, error) {
	c, err := n.cluster(ctx)
	if err != nil {
		return nil, err
	}
	// A cluster that does not answer is for the planner to report.
	c.readDecorations.Do(func() { c.labelsAndTaints, _ = c.API.LabelsAndTaints(ctx) })
	found := changes{}
	if expiry, err := c.certificateExpiry(ctx, state); err != nil {
		return nil, err
	} else if !expiry.Equal(state.CertificateExpiry) {
		found["certificateExpiry"] = p.Update
	}
	if live, exists := c.labelsAndTaints[state.Name]; exists && live.ProviderID == state.ProviderID {
		if !live.HasLabels(state.Labels) {
			found["labels"] = p.Update
		}
		if !live.HasTaints(state.Taints) {
			found["taints"] = p.Update
		}
	}
	return found, nil
}

func (n node) update(ctx context.Context, in wire.NodeInputs, state wire.NodeState, preview bool) (wire.NodeState, error) {
	former := state.Tags
	state.NodeInputs = in
	if preview {
		return state, nil
	}
	c, name, err := n.machine(ctx, in.Name)
	if err != nil {
		return state, err
	}
	state.CertificateExpiry, err = c.certificateExpiry(ctx, state)
	if err != nil {
		return state, err
	}
	if !slices.Equal(former, in.Tags) {
		vm, exists, err := c.clusterVMs.Get(ctx, name)
		if exists {
			err = c.clusterVMs.Retag(ctx, vm, former, in.Tags)
		}
		if err != nil {
			return state, err
		}
	}
	return state, c.SyncLabelsAndTaints(ctx, name)
}

// delete is skipped when the ClusterIdentity goes too.
func (n node) delete(ctx context.Context, old wire.NodeState) error {
	c, name, err := n.machine(ctx, old.Name)
	if err != nil {
		return err
	}
	return c.DeleteNodeResource(ctx, name, old.Claim)
}
