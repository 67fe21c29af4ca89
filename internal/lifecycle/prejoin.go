package lifecycle

import (
	"context"
	"errors"
	"fmt"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/plan/machine"
)

// prepareJoin gets the cluster ready for one more node, and returns that node's bootstrap token. The token is created
// only now, so that it cannot expire while the machine waits for its turn.
func (b *boot) prepareJoin(ctx context.Context) (string, error) {
	// The plan checks this too, but only if the API answered at the time.
	taken, err := b.nameIsTaken(ctx, b.vm)
	if err != nil {
		return "", err
	}
	if taken {
		return "", errors.New("somebody else's node has its name; run the update again, which chooses another")
	}
	prepare := b.checkSkew
	if b.name.IsControlPlane() {
		prepare = b.prepareControlPlane
	}
	if err := prepare(ctx); err != nil {
		return "", err
	}
	return b.API.CreateToken(ctx, b.name.String(), b.Cluster.Bootstrap.Timeout.Std())
}

func (b *boot) prepareControlPlane(ctx context.Context) error {
	if err := b.awaitRoomInEtcd(ctx); err != nil {
		return err
	}
	if err := b.deleteOrphanedNodes(ctx, machine.Name.IsControlPlane); err != nil {
		return err
	}
	return b.uploadKubeadmConfig(ctx)
}

// uploadKubeadmConfig stores the ClusterConfiguration from which a joining control plane takes its version and flags.
func (o *Operator) uploadKubeadmConfig(ctx context.Context) error {
	configuration, err := kubeadm.ClusterConfiguration(o.forNodes())
	if err != nil {
		return err
	}
	return o.API.Configure(ctx, configuration)
}

// checkSkew keeps a kubelet from being newer than an API server. The plan's order does so too, but --target can bypass it.
func (b *boot) checkSkew(ctx context.Context) error {
	if b.Cluster.IsHosted() {
		return wait.For(ctx, settleTimeout, func(ctx context.Context) error { return b.checkExternal(ctx, b.pool) })
	}
	nodes, err := b.API.ControlPlanes(ctx)
	for _, node := range nodes {
		if node.Ready && !node.Version.IsZero() && node.Version.Minor < b.pool.KubernetesVersion.Minor {
			return fmt.Errorf("its kubelet would be newer than the API server on %s (%s); upgrade the whole control plane first",
				node.Name, node.Version)
		}
	}
	return err
}

// revokeToken skips a load balancer's VM, which has no token and may boot before the cluster exists.
func (b *boot) revokeToken(ctx context.Context) error {
	if b.pool.Balancer {
		return nil
	}
	return b.API.RevokeToken(ctx, b.name.String())
}

// undoJoin removes the etcd member and the Node that a failed join has left.
func (b *boot) undoJoin(ctx context.Context) error {
	if b.pool.Balancer {
		return nil
	}
	if b.name.IsControlPlane() {
		if err := b.removeMember(ctx, b.name, b.vm.Status.Address); err != nil {
			return err
		}
	}
	return b.deleteNode(ctx, b.vm)
}
