package lifecycle

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// forNodes returns the spec with the endpoint as nodes reach it.
func (o *Operator) forNodes() spec.Cluster {
	cluster := o.Cluster
	cluster.Endpoint = o.APIAddress.ForNodes(cluster.Endpoint)
	return cluster
}

// unstatedAPIAddress returns the address to record in a VM's status, or nil if the spec states it.
func (o *Operator) unstatedAPIAddress() *machine.APIAddress {
	if _, stated := machine.StatedAPIAddress(o.Cluster.Endpoint); stated {
		return nil
	}
	return &o.APIAddress
}

// CheckAPIAddress refuses an address that is not in the certificates of the running API servers.
func (o *Operator) CheckAPIAddress(ctx context.Context, apiAddress machine.APIAddress) error {
	vms, err := o.observeVMs(ctx, machine.Name.IsControlPlane)
	if err != nil {
		return err
	}
	old, found := machine.RecordedAPIAddress(slices.DeleteFunc(vms, func(vm machine.VM) bool { return !vm.HasJoined() }))
	if !found || old.Host == apiAddress.Host && old.PublicHost == apiAddress.PublicHost {
		return nil
	}
	return spec.Problem{
		Field: "endpoint",
		Message: fmt.Sprintf("the cluster was built for %s (nodes use %s), and cannot move to %s (%s)",
			old.PublicHost, old.Host, apiAddress.PublicHost, apiAddress.Host),
		Remedy: "take the change back; if the old balancer is lost, " +
			"delete the control plane VMs, set restore.snapshot and name the workers in replace",
	}
}

// Members says which addresses belong behind the endpoint now.
func (o *Operator) Members(ctx context.Context) (balancer.Members, error) {
	members := balancer.Members{Serving: map[string][]netip.Addr{}, Passing: map[string][]netip.Addr{}}
	vms, err := o.observeVMs(ctx, Everything)
	for _, vm := range vms {
		pool := vm.Name.Pool
		address := vm.Status.Address
		switch {
		case !address.IsValid() || isOutsideCluster(vm):
		case vm.Status.Phase == machine.Joined:
			members.Serving[pool] = append(members.Serving[pool], address)
		default:
			members.Passing[pool] = append(members.Passing[pool], address)
		}
	}
	return members, err
}

// addToLoadBalancer does nothing unless the load balancer has an API.
func (o *Operator) addToLoadBalancer(ctx context.Context, vm machine.VM) error {
	if o.Balancer == nil {
		return nil
	}
	return o.Balancer.Admit(ctx, vm.Name.Pool, vm.Status.Address)
}

// addCandidateToLoadBalancer makes sure that the control plane which takes over is in the load balancer. An update may have been
// killed after it joined etcd and before it was added, and it may be the only one that stays.
func (o *Operator) addCandidateToLoadBalancer(ctx context.Context, leaderCandidate quorum.Member) error {
	name, ours := machine.ParseName(o.Cluster.Name, leaderCandidate.Name)
	if o.Balancer == nil || !ours {
		return nil
	}
	vm, exists, err := o.ClusterVMs.Get(ctx, name)
	if err != nil || !exists || vm.Status.Phase != machine.Joining {
		return err
	}
	return o.addToLoadBalancer(ctx, vm)
}

// removeFromLoadBalancer returns once a load balancer that has an API sends the machine no new connections.
func (o *Operator) removeFromLoadBalancer(ctx context.Context, vm machine.VM) error {
	if vm.Name.IsControlPlane() {
		if err := o.API.AwaitOther(ctx, vm.Name.String()); err != nil {
			return err
		}
	}
	name := vm.Name
	address := vm.Status.Address
	if o.Balancer == nil || !address.IsValid() {
		return nil
	}
	doing := "taking " + name.String() + " out of the load balancer"
	if err := o.Balancer.Withdraw(ctx, name.Pool, address, func(stage string) { o.Progress(ctx, doing+": "+stage) }); err != nil {
		return fmt.Errorf("%s: %w", doing, err)
	}
	return nil
}

// stopBalancer shuts the guest down cleanly, so that keepalived hands the virtual IP over at once.
func (o *Operator) stopBalancer(ctx context.Context, vm machine.VM) error {
	if err := o.ClusterVMs.Save(ctx, markedForRemoval(vm), nil); err != nil {
		return err
	}
	o.Progress(ctx, "shutting down "+vm.Name.String())
	if err := o.ClusterVMs.ShutDown(ctx, vm); err != nil {
		return err
	}
	return o.markLeft(ctx, vm)
}
