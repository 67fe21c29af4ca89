package operations

import (
	"context"
	"errors"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle/diagnosis"
	"github.com/slipway/slipway/internal/provider/state"
)

// diagnose adds the cause and its remedy to a failure of the API or of etcd. The failure of an external control plane stays
// as it is. An empty name is the export's only cluster.
func diagnose(ctx context.Context, exported []byte, name string, failure error) error {
	cluster, api, members, err := reach(exported, name)
	if err != nil || ctx.Err() != nil {
		return failure
	}
	peers, err := state.ControlPlanes(exported, cluster.Name)
	if err != nil {
		return errors.Join(failure, err)
	}
	var controlPlanes []diagnosis.ControlPlane
	for _, peer := range peers {
		controlPlanes = append(controlPlanes, diagnosis.ControlPlane{Peer: peer})
	}
	return withoutField(diagnosis.Examine(ctx, api, members, controlPlanes, failure))
}

// withoutField is for a problem that no setting of the stack file has led to.
func withoutField(problem spec.Problem) error {
	problem.Field = ""
	return problem
}
