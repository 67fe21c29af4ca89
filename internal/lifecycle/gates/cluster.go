// Package gates decides when the next node may be drained.
package gates

import (
	"context"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/workload"
)

// Cluster is what the gates need of the Kubernetes API. Package kube implements it, and documents the methods.
type Cluster interface {
	Node(ctx context.Context, name string) (machine.Node, bool, error)
	CheckCondition(ctx context.Context, condition spec.GateCondition) error
	WorkloadsOn(ctx context.Context, node string) ([]workload.Workload, error)
	Workload(ctx context.Context, ref workload.Ref) (workload.Workload, error)
	EvictPod(ctx context.Context, namespace, name string) (refused bool, err error)
	DrainRecord(ctx context.Context) (text, version string, err error)
	SaveDrainRecord(ctx context.Context, text, version string) error
}
