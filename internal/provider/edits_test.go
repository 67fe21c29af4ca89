package provider_test

import (
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/machine"
	"github.com/slipway/slipway/internal/must"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/wire"
)

func TestTheAllowedLossesStayOutOfState(t *testing.T) {
	w := newWorld(t)
	inputs := properties(t, wire.FrontendInputs{Name: "prod"})
	checked, err := w.lifecycle(true).Check(w.ctx, p.CheckRequest{
		Urn:    resource.NewURN("test", "slipway", "", wire.FrontendType, "cluster"),
		Inputs: inputs.Set(spec.VolumeLossField, property.New([]property.Value{property.New("data")})),
	})
	if must.Succeed(t, err); !property.New(checked.Inputs).Equals(property.New(inputs)) {
		t.Errorf("the engine keeps %v", checked.Inputs)
	}
}

// The first release has recorded no more than the ledger's inputs, and those without the charts.
func TestTheLedgerJudgesAnEditByItsOldInputs(t *testing.T) {
	w := newWorld(t)
	// With no control plane, the plan does not wait for this world's silent cluster.
	w.addMachine("prod-general-0-g1", machine.Joined)
	before, after := w.cluster, w.cluster
	before.DeletionProtection, before.CNI, after.WorkerPools = true, spec.CNI{Type: spec.CNIFlannel}, nil

	planner, urn := w.planner(), resource.NewURN("test", "slipway", "", wire.LedgerType, "cluster")
	inputs := properties(t, wire.LedgerInputs{Cluster: after, Identity: w.identity, Charts: `{"cni": {"type": "none"}}`})
	_, err := planner.Check(w.ctx, p.CheckRequest{Urn: urn, Inputs: inputs, State: properties(t, wire.LedgerInputs{Cluster: before, Identity: w.identity})})
	must.Succeed(t, err)
	_, err = planner.Diff(w.ctx, p.DiffRequest{Urn: urn, Inputs: inputs, State: properties(t, wire.LedgerState{})})
	must.Fail(t, err, "deletionProtection stays on")
	must.Fail(t, err, "would remove the live pod network, flannel")
}
