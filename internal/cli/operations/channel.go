package operations

import (
	"context"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/channel"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/state"
)

// channelAccess is the way to a cluster's machines that needs only vCenter.
type channelAccess struct {
	// VMs are sorted by name.
	VMs        []machine.VM
	Channel    *channel.Client
	ClusterVMs *vcenter.ClusterVMs
	Identity   pki.Identity
}

// withChannel gives work a cluster's VMs and its maintenance channel.
func (s *Stack) withChannel(ctx context.Context, record state.Record, work func(channelAccess) error) error {
	identity, err := pki.DecodeIdentity(record.Identity.Identity)
	if err != nil {
		return err
	}
	return s.withVCenter(ctx, record, func(client *vcenter.Client) error {
		clusterVMs := client.ClusterVMs(record.Name(), record.Identity.ClusterID)
		listing, cancel := context.WithTimeout(ctx, listTimeout)
		defer cancel()
		vms, err := clusterVMs.List(listing, func(machine.Name) bool { return true })
		if err != nil {
			return err
		}
		return work(channelAccess{VMs: vms, Channel: channel.New(clusterVMs, identity), ClusterVMs: clusterVMs, Identity: identity})
	})
}
