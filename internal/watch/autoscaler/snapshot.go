// Package autoscaler lets the Kubernetes cluster-autoscaler resize the pools that have autoscale.
//
// It serves the autoscaler's externalgrpc protocol. A call only records a request in a ConfigMap of the cluster. The watcher
// reads it with Pending and runs the update. Whoever can write to kube-system can forge a request, so each is checked again
// whenever it is read.
package autoscaler

import (
	"context"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
)

// Snapshot is what the watcher last saw of one stack. Nothing may change it once it is handed over.
type Snapshot struct {
	// Cluster and Plan are those last applied.
	Cluster   spec.Cluster
	Plan      planner.Plan
	ClusterID string
	VMs       []machine.VM
	Nodes     map[string]machine.Node
	Kube      Kube
	// Refusal, unless empty, says why the watcher runs no update for now. New requests are refused with it.
	Refusal string
}

// Kube is the part of kube.Client that autoscaling uses.
type Kube interface {
	ScalingRequests(ctx context.Context, cluster string) (text, resourceVersion string, err error)
	SetScalingRequests(ctx context.Context, cluster, text, resourceVersion string) error
	CancelScaleDown(ctx context.Context, node string) error
	VolumesOnlyOn(ctx context.Context, nodes []string) ([]machine.Volume, error)
}

// Enabled tells whether any pool has autoscale.
func Enabled(cluster spec.Cluster) bool {
	return slices.ContainsFunc(cluster.Workers(), isAutoscaled)
}
