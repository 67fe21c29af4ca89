package operations

import (
	"context"
	"errors"

	"github.com/slipway/slipway/internal/clients/etcd"
	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/config/connection"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/state"
)

// own returns the way into a control plane that is Slipway's. An empty name is the stack's only cluster.
func (s *Stack) own(ctx context.Context, name string) (cluster state.Cluster, api *kube.Client, members *etcd.Client, err error) {
	exported, err := s.engine.Export(ctx)
	if err != nil {
		return cluster, nil, nil, err
	}
	return reach(exported, name)
}

func reach(exported []byte, name string) (cluster state.Cluster, api *kube.Client, members *etcd.Client, err error) {
	cluster, err = state.Find(exported, name)
	if err == nil {
		api, err = kube.New(cluster.Endpoint, cluster.Identity)
	}
	if err == nil {
		members, err = etcd.New(api, cluster.Identity.Etcd)
	}
	return cluster, api, members, err
}

// records returns the stack's state with its secrets, and what that holds of each cluster.
func (s *Stack) records(ctx context.Context) (exported []byte, records state.Records, err error) {
	exported, err = s.engine.Export(ctx)
	if err != nil {
		return nil, nil, err
	}
	records, err = state.Read(exported)
	return exported, records, err
}

// withoutSiblings takes out of a cluster's nodes those that another of the stack's records has, as an added pool does.
func withoutSiblings[Node any](nodes map[string]Node, own state.Record, all state.Records) {
	for _, other := range all {
		if other.Name() == own.Name() {
			continue
		}
		for _, name := range other.Machines() {
			delete(nodes, name)
		}
	}
}

// accountFor signs in as an update would, or else as the last one did, whose program may have had an account of its own.
func accountFor(config map[string]string, record state.Record) (spec.VCenter, error) {
	account := connection.ForStoredCluster(connection.KeysIn(config), spec.VCenter(record.Config.VCenter))
	if account.User == "" || account.Password == "" {
		return account, errors.New("neither the stack nor the VSPHERE_* variables have an account for vCenter")
	}
	return account, nil
}

// withVCenter gives work a session at a cluster's vCenter.
func (s *Stack) withVCenter(ctx context.Context, record state.Record, work func(*vcenter.Client) error) error {
	return s.engine.WithSettings(ctx, func(config map[string]string) error {
		account, err := accountFor(config, record)
		if err != nil {
			return err
		}
		client := vcenter.New(account, false)
		// A session that cannot be ended expires by itself.
		defer func() { _ = client.Close(context.WithoutCancel(ctx)) }()
		return work(client)
	})
}
