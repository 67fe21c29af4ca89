package lifecycle

import (
	"context"
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/clients/etcd"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle/upkeep"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// A full etcd gets its new quota in place. The machines keep their old shape, so the roll that follows makes it last, and until
// then every update looks whether there is still something to do.

// etcdFlagsKey is where a shape has the digest of etcd's flags.
const etcdFlagsKey = "etcd.args"

func isFull(members quorum.Members) bool {
	return slices.ContainsFunc(members, func(m quorum.Member) bool { return m.Full })
}

// planQuota returns the quota to set in place, or zero.
func (o *Operator) planQuota(ctx context.Context, vms []machine.VM) (int64, error) {
	pool, _ := o.Cluster.Pool(spec.ControlPlanePool)
	flags := machine.ShapeOf(o.Cluster, pool, o.Identity.DigestKey())[etcdFlagsKey]
	controlPlanes := joinedControlPlanes(vms)
	changes := slices.ContainsFunc(controlPlanes, func(vm machine.VM) bool { return vm.Mark.Shape[etcdFlagsKey] != flags })
	// One member that keeps the old quota would raise the alarm again.
	outOfReach := slices.ContainsFunc(controlPlanes, func(vm machine.VM) bool { return vm.Runs() && !vm.HasChannel() })
	if !changes || outOfReach || !hasMajority(vms, machine.VM.HasChannel) {
		return 0, nil
	}
	members := o.glimpseEtcd(ctx, controlPlanes)
	// With kube-vip's address gone and port 2379 closed, only the channel can tell whether it is full.
	if len(members) > 0 && !isFull(members) {
		return 0, nil
	}
	quota, _ := o.Cluster.EtcdQuota()
	return quota, checkRoom(members, quota)
}

// glimpseEtcd returns no members if none answers soon.
func (o *Operator) glimpseEtcd(ctx context.Context, controlPlanes []machine.VM) quorum.Members {
	var peers []quorum.Peer
	for _, vm := range controlPlanes {
		if vm.Runs() {
			peers = append(peers, quorum.Peer{Name: vm.Name.String(), Address: vm.Status.Address, Expiry: vm.Status.CertificateExpiry})
		}
	}
	if members := o.Etcd.AskDirectly(ctx, peers); len(members) > 0 {
		return members
	}
	ctx, cancel := context.WithTimeout(ctx, optionalTimeout)
	defer cancel()
	members, _ := o.Etcd.Members(ctx) // The caller expects silence.
	return members
}

// checkRoom refuses a quota under which etcd would be full again at once.
func checkRoom(members quorum.Members, quota int64) error {
	largest := quorum.Member{Quota: quota}
	for _, member := range members {
		largest.Size = max(largest.Size, member.Size)
	}
	if largest.HasRoom() {
		return nil
	}
	return spec.Problems{{
		Field:   spec.EtcdQuotaField,
		Message: fmt.Sprintf("etcd is full, and its database of %d bytes would fill a quota of %d again at once", largest.Size, quota),
		Remedy:  fmt.Sprintf("set it to at least %d, or first run `slipway etcd defrag`", largest.Size+largest.Size/8),
	}}
}

// raiseQuota restarts one member after another, the leader last, and then clears the alarm. It does nothing unless etcd is full.
// With a member down it pauses the quorum, which costs no write, and nothing else lets that member be replaced.
func (o *Operator) raiseQuota(ctx context.Context, vms []machine.VM) (raised bool, err error) {
	cluster, running := &upkeep.Etcd{}, map[string]machine.VM{}
	for _, vm := range vms {
		if vm.Name.IsControlPlane() && vm.Runs() && vm.HasChannel() {
			running[vm.Name.String()] = vm
			connections := []upkeep.Connection{etcd.ByChannel{Channel: o.Channel, VM: vm}}
			cluster.Nodes = append(cluster.Nodes, upkeep.Node{Name: vm.Name.String(), Connections: connections})
		}
	}
	o.Progress(ctx, "asking etcd whether it is full")
	members, err := wait.Value(ctx, settleTimeout, cluster.Members)
	if err != nil {
		return false, o.diagnoseAfterRepair(ctx, err)
	}
	if !isFull(members) {
		return false, nil
	}
	quota, _ := o.Cluster.EtcdQuota()
	var done []uint64
	var last quorum.Member
	for {
		members, err = awaitWorking(ctx, cluster, running)
		if err != nil {
			return false, err
		}
		if err := checkRoom(members, quota); err != nil {
			return false, err
		}
		member, found := members.NextToDefragment(done)
		if !found {
			break
		}
		o.Progress(ctx, "restarting etcd on "+member.Name+" with the new quota")
		if _, err := o.Channel.Ask(ctx, running[member.Name], maintenance.EtcdQuotaRequest(member.Name, quota)); err != nil {
			return false, fmt.Errorf("raising etcd's quota: %w", err)
		}
		done, last = append(done, member.ID), member
	}
	o.Progress(ctx, "clearing etcd's NOSPACE alarm")
	if err := wait.For(ctx, settleTimeout, cluster.To(last).ClearNoSpace); err != nil {
		return false, fmt.Errorf("clearing etcd's NOSPACE alarm: %w", err)
	}
	return true, nil
}

// awaitWorking waits for every voting member whose VM runs. So a restart that a killed update has begun is over before the next.
func awaitWorking(ctx context.Context, cluster *upkeep.Etcd, running map[string]machine.VM) (quorum.Members, error) {
	return wait.Value(ctx, settleTimeout, func(ctx context.Context) (quorum.Members, error) {
		members, err := cluster.Members(ctx)
		for _, member := range members {
			if _, isRunning := running[member.Name]; isRunning && !member.Learner && !member.Works() {
				return nil, fmt.Errorf("etcd's quota cannot be raised while its member on %s does not work: %s; "+
					"see `slipway logs %[1]s etcd`, or power that VM off to go on without it", member, member.Problem)
			}
		}
		return members, err
	})
}
