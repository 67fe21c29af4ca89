package lifecycle

import (
	"context"
	"maps"
	"net/netip"
	"slices"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/plan/machine"
)

// Kubelets with rotate-server-certificates ask for their serving certificates, and Kubernetes approves none by itself.

// PendingKubeletCSRs lists the pending certificate requests that Slipway can vouch for: those of its own machines, for the addresses that
// it gave them. Addresses that a guest reports do not count, or a node could get a certificate for the API's address.
func (o *Operator) PendingKubeletCSRs(ctx context.Context) (waiting []machine.ServingRequest, err error) {
	if !slices.ContainsFunc(o.Cluster.Pools(), kubeadm.RequestsCertificate) {
		return nil, nil
	}
	requests, err := o.API.ServingRequests(ctx)
	if err != nil {
		return nil, err
	}
	for _, request := range requests {
		name, ours := machine.ParseName(o.Cluster.Name, request.Node)
		if !ours {
			continue
		}
		vm, exists, err := o.ClusterVMs.Get(ctx, name)
		if err != nil {
			return nil, err
		}
		own := append(slices.Collect(maps.Values(vm.Mark.Others)), vm.Status.Address)
		foreign := func(address netip.Addr) bool { return !slices.Contains(own, address) }
		if exists && vm.HasJoined() && !slices.ContainsFunc(request.Addresses, foreign) {
			waiting = append(waiting, request)
		}
	}
	return waiting, nil
}

// ApproveKubeletCSRs approves the requests of PendingKubeletCSRs.
func (o *Operator) ApproveKubeletCSRs(ctx context.Context) error {
	waiting, err := o.PendingKubeletCSRs(ctx)
	for _, request := range waiting {
		if err := o.API.Approve(ctx, request); err != nil {
			return err
		}
	}
	return err
}
