package lifecycle

import (
	"context"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle/diagnosis"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// optionalTimeout is for a request that the caller can do without.
const optionalTimeout = 10 * time.Second

// diagnose says why the cluster has not answered.
func (o *Operator) diagnose(ctx context.Context, in planner.Input, failure error) spec.Problem {
	if o.Cluster.IsHosted() {
		return spec.Problem{
			Field:   spec.ExternalField,
			Message: "no machine can change while the control plane does not answer: " + failure.Error(),
			Remedy:  "bring it back, or give a kubeconfig that is still valid",
		}
	}
	var controlPlanes []diagnosis.ControlPlane
	filled := map[int]bool{}
	for _, vm := range in.VMs {
		if !vm.Name.IsControlPlane() {
			continue
		}
		filled[vm.Name.Index] = true
		if !vm.HasJoined() {
			continue
		}
		state := diagnosis.Off
		if vm.Disconnected {
			state = diagnosis.Disconnected
		} else if vm.PoweredOn {
			state = diagnosis.On
		}
		peer := quorum.Peer{Name: vm.Name.String(), Address: vm.Status.Address, Expiry: vm.Status.CertificateExpiry}
		controlPlanes = append(controlPlanes, diagnosis.ControlPlane{Peer: peer, VM: state, LacksChannel: !vm.HasChannel()})
	}
	for index, entry := range in.Last.Pools[spec.ControlPlanePool] {
		if !filled[index] {
			controlPlanes = append(controlPlanes, diagnosis.ControlPlane{Peer: quorum.Peer{Name: entry.Name}, VM: diagnosis.Gone})
		}
	}
	problem := diagnosis.Examine(ctx, o.API, o.Etcd, controlPlanes, failure)
	problem.Message = "no machine can change while the cluster does not answer: " + problem.Message
	return problem
}
