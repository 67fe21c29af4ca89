package provider_test

import (
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestTheAllowedLossesAndTheNodesToReplaceStayOutOfState(t *testing.T) {
	w := newWorld(t)
	inputs := properties(t, wire.APIEndpointInputs{Name: "prod"})
	checked, err := w.lifecycle(true).Check(w.ctx, p.CheckRequest{
		Urn: resource.NewURN("test", "slipway", "", wire.APIEndpointType, "cluster"),
		Inputs: inputs.Set(spec.VolumeLossField, property.New([]property.Value{property.New("data")})).
			Set(spec.ReplaceField, property.New([]property.Value{property.New("prod-general-0-g1")})),
	})
	must.Succeed(t, err)
	if !property.New(checked.Inputs).Equals(property.New(inputs)) {
		t.Errorf("the engine keeps %v", checked.Inputs)
	}
}

// The first release has recorded no more than the planner's inputs, and those without the charts.
func TestThePlanJudgesAnEditByItsOldInputs(t *testing.T) {
	w := newWorld(t)
	// With no control plane, the plan does not wait for this world's silent cluster.
	w.addMachine("prod-general-0-g1", machine.Joined)
	before, after := w.cluster, w.cluster
	before.DeletionProtection, before.CNI, after.WorkerPools = true, spec.CNI{Type: spec.CNIFlannel}, nil

	inputs := properties(t, wire.MachinePlanInputs{Cluster: after, Identity: w.identity, Charts: `{"cni": {"type": "none"}}`})
	checked, err := w.planner().Check(w.ctx, p.CheckRequest{
		Urn:    urn(wire.MachinePlanType),
		Inputs: following(t, wire.MachinePlanState{}, inputs),
		State:  properties(t, wire.MachinePlanInputs{Cluster: before, Identity: w.identity}),
	})
	must.Succeed(t, err)
	_, err = w.comparePlans(checked.Inputs, wire.MachinePlanState{})
	must.Fail(t, err, "deletionProtection stays on", "would remove the live pod network, flannel")
}
