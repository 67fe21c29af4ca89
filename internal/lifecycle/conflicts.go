package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// checkEndpointUnused fails if any cluster's API answers at the endpoint. It comes before kubeadm init.
func (o *Operator) checkEndpointUnused(ctx context.Context) error {
	_, err := o.API.Answering(ctx)
	if err == nil {
		return errControlPlaneHidden
	}
	if holder := o.Identity.Kubernetes.ForeignServerIn(err); holder != "" {
		cluster := o.Cluster
		cluster.Endpoint = o.APIAddress.ForSlipway(cluster.Endpoint)
		return machine.EndpointHeld(cluster, holder)
	}
	return ctx.Err()
}

// errControlPlaneHidden is for a cluster that runs although no control plane VM can be seen.
var errControlPlaneHidden = errors.New("the cluster's API answers, yet vCenter shows none of its control plane VMs; " +
	"check " + spec.ServerField + " and that this account may see them")

// checkConflicts fails the boot of a guest that has found one of its own addresses in use, or the virtual IP if
// no machine of this cluster has taken that yet.
func (b *boot) checkConflicts(ctx context.Context) error {
	if len(b.report.Conflicts) == 0 || b.wasSentPayload() {
		return nil
	}
	var failures []error
	var own []string
	for _, address := range slices.SortedFunc(maps.Keys(b.report.Conflicts), netip.Addr.Compare) {
		mac := b.report.Conflicts[address]
		if slices.Contains(b.vm.Mark.Addresses(), address) {
			own = append(own, fmt.Sprintf("its address %s is held by the MAC address %s", address, mac))
		} else if address.String() == b.Cluster.Endpoint.Host {
			failures = append(failures, b.checkVirtualAddress(ctx, mac))
		}
	}
	if len(own) > 0 {
		failures = append(failures, fmt.Errorf("%s, so it has not taken it; the holder is no VM that this account can see. "+
			"Take what is in use out of the list of addresses, and run the update again", strings.Join(own, ", and ")))
	}
	return wait.Final(errors.Join(failures...))
}

// checkVirtualAddress allows for the other VM of a load balancer's pair, which may rightly hold the virtual IP.
func (b *boot) checkVirtualAddress(ctx context.Context, mac string) error {
	if b.pool.Balancer {
		pair, err := b.ClusterVMs.List(ctx, func(name machine.Name) bool { return name.Pool == b.name.Pool })
		if err != nil || slices.ContainsFunc(pair, func(vm machine.VM) bool { return vm.Status.Address.IsValid() }) {
			return err
		}
	} else if !b.runsInit {
		return nil
	}
	problem := machine.EndpointHeld(b.Cluster, "the MAC address "+mac)
	if b.Cluster.Restore == nil {
		problem.Remedy = "free it and run the update again; " +
			"or, as this cluster has not started, destroy it and give it a free address"
	}
	return problem
}
