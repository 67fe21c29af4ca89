package provider_test

import (
	"testing"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// previewWith is a first preview in which some settings come from other resources.
func (w *world) previewWith(pending wire.Pending) (wire.MachinePlanState, error) {
	w.t.Helper()
	instance := w.planner()
	checked, err := instance.Check(w.ctx, p.CheckRequest{
		Urn: urn(wire.MachinePlanType), Inputs: properties(w.t, wire.MachinePlanInputs{Cluster: w.cluster, Pending: pending}),
	})
	if err != nil {
		return wire.MachinePlanState{}, err
	}
	created, err := instance.Create(w.ctx, p.CreateRequest{Urn: urn(wire.MachinePlanType), Properties: checked.Inputs, DryRun: true})
	return typed[wire.MachinePlanState](w.t, created.Properties), err
}

func TestAPreviewPlansMachinesInAFolderThatIsYetToBeMade(t *testing.T) {
	w := newWorld(t)
	w.cluster.Placement.Folder, w.cluster.Image.Template = "not/made/yet", spec.UnknownText
	pending := wire.Pending{FromOutputs: []string{"image.template", "placement.folder"}, Unknown: []string{"image.template"}}
	state, err := w.previewWith(pending)
	must.Succeed(t, err)
	site := state.Sites["general"]
	if got := state.Plan.Pools["general"][1].Name; got != "prod-general-1-g1" {
		t.Errorf("planned %s", got)
	}
	if site.Folder != spec.UnknownText || site.Template.UUID != spec.UnknownText || len(site.Template.Disks) != 1 || site.NetworkID != w.Network.Value {
		t.Errorf("the site is %+v", site)
	}

	w.cluster.Placement.Datastore = "mistyped"
	_, err = w.previewWith(pending)
	must.Fail(t, err, "1 problem", "placement.datastore")
	_, err = w.previewWith(wire.Pending{})
	must.Fail(t, err, "placement.folder", "image.template")
}

func TestAPreviewThatLacksAddressesHasNoPlan(t *testing.T) {
	w := newWorld(t)
	state, err := w.previewWith(wire.Pending{FromOutputs: []string{"network.addresses"}, Unknown: []string{"network.addresses"}})
	must.Succeed(t, err)
	if state.Sites != nil || state.Plan.Pools != nil {
		t.Errorf("planned %+v", state)
	}
}
