package lifecycle

import (
	"context"
	"slices"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/plan/machine"
)

// deleteOrphanedNodes deletes the Nodes whose VMs are gone.
func (o *Operator) deleteOrphanedNodes(ctx context.Context, want func(machine.Name) bool) error {
	// List the Nodes first, so that one which registers between the two calls is not taken for an orphan.
	nodes, err := o.API.Nodes(ctx)
	if err != nil {
		return err
	}
	vms, err := o.ClusterVMs.List(ctx, want)
	if err != nil {
		return err
	}
	for _, node := range nodes {
		name, ours := node.Machine(o.Cluster.Name)
		if ours && want(name) && !slices.ContainsFunc(vms, func(vm machine.VM) bool { return vm.Name == name }) {
			if err := o.API.DeleteNode(ctx, node.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

// nameIsTaken tells whether the Node by a machine's name is somebody else's. That can happen, since several
// stacks may join nodes to one control plane. If the VM is gone, only vm.Name need be set.
func (o *Operator) nameIsTaken(ctx context.Context, vm machine.VM) (bool, error) {
	return wait.Value(ctx, settleTimeout, func(ctx context.Context) (bool, error) {
		node, _, err := o.API.Node(ctx, vm.Name.String())
		return node.IsForeignTo(vm), err
	})
}

// deleteNode deletes a machine's Node, unless the Node by that name is somebody else's.
func (o *Operator) deleteNode(ctx context.Context, vm machine.VM) error {
	if taken, err := o.nameIsTaken(ctx, vm); err != nil || taken {
		return err
	}
	return o.API.DeleteNode(ctx, vm.Name.String())
}

// SyncLabelsAndTaints brings a node's labels and taints in line with its pool's.
func (o *Operator) SyncLabelsAndTaints(ctx context.Context, name machine.Name) error {
	pool, _ := o.Cluster.Pool(name.Pool)
	if pool.Balancer {
		return nil
	}
	return o.API.SyncLabelsAndTaints(ctx, name.String(), kubeadm.Labels(pool.At(name.Index)), kubeadm.Taints(o.Cluster, pool))
}

// nodeNames lists our Nodes only once in an update. That is enough, since a predecessor that registers later is found by its VM.
func (o *Operator) nodeNames(ctx context.Context) ([]machine.Name, error) {
	if known := o.cachedNodeNames.Load(); known != nil {
		return slices.Clone(*known), nil
	}
	nodes, err := o.API.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	var names []machine.Name
	for _, node := range nodes {
		if name, ours := node.Machine(o.Cluster.Name); ours {
			names = append(names, name)
		}
	}
	o.cachedNodeNames.Store(&names)
	return slices.Clone(names), nil
}
