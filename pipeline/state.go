package pipeline

import (
	"context"

	"github.com/slipway/slipway/internal/clients/etcd"
	"github.com/slipway/slipway/internal/clients/kube"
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
