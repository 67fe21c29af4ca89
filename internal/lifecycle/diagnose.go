package lifecycle

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle/diagnosis"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// glanceTimeout is for a question that a cluster need not answer.
const glanceTimeout = 10 * time.Second

// diagnose says why the cluster has not answered.
func (o *Operator) diagnose(ctx context.Context, in planner.Input, failure error) spec.Problem {
	var controlPlanes []diagnosis.ControlPlane
	filled := map[int]bool{}
	for _, vm := range in.VMs {
		if !vm.Name.IsControlPlane() {
			continue
		}
		if filled[vm.Name.Index] = true; !vm.HasJoined() {
			continue
		}
		state := diagnosis.Off
		if vm.Disconnected {
			state = diagnosis.Disconnected
		} else if vm.PoweredOn {
			state = diagnosis.On
		}
		peer := quorum.Peer{Name: vm.Name.String(), Address: vm.Status.Address, Expiry: vm.Status.CertificateExpiry}
		controlPlanes = append(controlPlanes, diagnosis.ControlPlane{Peer: peer, VM: state})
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

// checkClock is for a plan that makes tokens and certificates. It is the API server that judges those, so vCenter's clock
// counts only when there is no other.
func (o *Operator) checkClock(ctx context.Context, in planner.Input, plan planner.Plan) (spec.Problems, error) {
	if !slices.ContainsFunc(plan.Forecast.Changes, func(c forecast.Change) bool { return c.Node != "" }) {
		return nil, nil
	}
	life := o.Cluster.Bootstrap.Timeout.Std()
	if in.Health != nil {
		if now, _, err := o.API.Greet(ctx, netip.Addr{}); err == nil {
			return diagnosis.CheckClock(time.Since(now), "the API server's", life), nil
		}
	}
	now, err := o.Fleet.Now(ctx)
	if err != nil {
		return nil, err
	}
	return diagnosis.CheckClock(time.Since(now), "vCenter's", life), nil
}

// checkTakenBack refuses to keep a restored VM whose BIOS UUID is new. A Node's provider ID cannot change, and the vSphere
// plugin, the cloud controller and the CSI driver all find the VM by the old one.
func (o *Operator) checkTakenBack(ctx context.Context, in planner.Input, plan planner.Plan) (problems spec.Problems) {
	ctx, cancel := context.WithTimeout(ctx, glanceTimeout)
	defer cancel()
	retired := plan.Forecast.Retired()
	for _, vm := range in.Nodes() {
		if !vm.TakenBack || slices.Contains(retired, vm.Name.String()) {
			continue
		}
		// It may be what the cluster is waiting for, and is looked at again in the next update.
		node, found, err := o.API.Node(ctx, vm.Name.String())
		if err == nil && found && node.ProviderID != vm.ProviderID() {
			problems.Add("replace", "the restored VM "+vm.Name.String()+" has a new BIOS UUID, and its Node still has "+node.ProviderID,
				"add its name here, or power it off and give it that UUID again, as with `govc vm.change -uuid`")
		}
	}
	return problems
}
