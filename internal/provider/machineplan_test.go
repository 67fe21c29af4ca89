package provider_test

import (
	"net/netip"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func (w *world) ledgerInputs() property.Map {
	return properties(w.t, wire.MachinePlanInputs{Cluster: w.cluster, Identity: w.identity})
}

// firstPreview is made before the ClusterIdentity has an identity.
func (w *world) firstPreview() (wire.MachinePlanState, error) {
	created, err := w.planner().Create(w.ctx, p.CreateRequest{
		Urn: urn(wire.MachinePlanType), Properties: w.ledgerInputs().Set("identity", property.New(property.Computed)), DryRun: true,
	})
	return typed[wire.MachinePlanState](w.t, created.Properties), err
}

func TestTheFirstPreviewKnowsNamesAddressesAndSites(t *testing.T) {
	w := newWorld(t)
	preview, err := w.firstPreview()
	must.Succeed(t, err)
	addresses := map[netip.Addr]bool{}
	for _, pool := range w.cluster.Pools() {
		for index, entry := range preview.Plan.Pools[pool.Name] {
			want := machine.Name{Cluster: "prod", Slot: machine.Slot{Pool: pool.Name, Index: index}, Generation: 1}
			if entry.Name != want.String() || !pool.Network.Usable().Contains(entry.Address) {
				t.Errorf("got %+v, want %s with an address of its pool", entry, want)
			}
			addresses[entry.Address] = true
		}
		if site := preview.Sites[pool.Name]; site.NetworkID != w.Network.Value || site.Template.Disks[0].GiB != vcentertest.DiskGiB {
			t.Errorf("the site of %s is %+v", pool.Name, site)
		}
	}
	if len(addresses) != 5 {
		t.Errorf("five machines have the addresses %v", addresses)
	}

	created, err := w.planner().Create(w.ctx, p.CreateRequest{Urn: urn(wire.MachinePlanType), Properties: w.ledgerInputs()})
	must.Succeed(t, err)
	if plan := typed[wire.MachinePlanState](t, created.Properties).Plan; !plan.SameMachines(preview.Plan.Plan) {
		t.Errorf("the update plans %+v, and its preview %+v", plan, preview.Plan)
	}
}

func TestAPlanAvoidsTheNameOfAStrangersVM(t *testing.T) {
	w := newWorld(t)
	w.AddVM("prod-general-0-g4", nil)
	preview, err := w.firstPreview()
	must.Succeed(t, err)
	if got := preview.Plan.Pools["general"][0].Name; got != "prod-general-0-g5" {
		t.Errorf("planned %s", got)
	}
}

func TestThePlansProblemsAndTheInventorysComeTogether(t *testing.T) {
	w := newWorld(t)
	w.addMachine("prod-general-0-g1", machine.Joined)
	w.cluster.Placement.Datastore = "ds2"
	_, err := w.planner().Create(w.ctx, p.CreateRequest{Urn: urn(wire.MachinePlanType), Properties: w.ledgerInputs(), DryRun: true})
	must.Fail(t, err, "every control plane VM is gone", "placement.datastore")
}

func TestAClusterAtRestNeedsNeitherItsTemplateNorItsAPI(t *testing.T) {
	w := newWorld(t)
	state, err := w.firstPreview()
	must.Succeed(t, err)
	for _, pool := range w.cluster.Pools() {
		for _, entry := range state.Plan.Pools[pool.Name] {
			mark, err := machine.Mark{
				ClusterID: w.id, Cluster: "prod", Name: entry.Name, Address: entry.Address,
				Version: pool.KubernetesVersion, Shape: machine.ShapeOf(w.cluster, pool, nil),
			}.Encode()
			must.Succeed(t, err)
			w.PowerOn(w.AddVM(entry.Name, map[string]string{machine.MarkKey: mark}))
			w.setPhase(entry.Name, machine.Joined)
		}
	}
	w.Rename(w.Template.Self, "retired")
	diff, err := w.planner().Diff(w.ctx, p.DiffRequest{Urn: urn(wire.MachinePlanType), Inputs: w.ledgerInputs(), State: properties(t, state)})
	must.Succeed(t, err)
	wantDiff(t, diff, nil)
}

func TestAnUpdateCarriesOutThePlanThatItsDiffMade(t *testing.T) {
	w := newWorld(t)
	old, err := w.firstPreview()
	must.Succeed(t, err)
	instance, state := w.planner(), properties(t, old)
	diff, err := instance.Diff(w.ctx, p.DiffRequest{Urn: urn(wire.MachinePlanType), Inputs: w.ledgerInputs(), State: state})
	must.Succeed(t, err)
	wantDiff(t, diff, map[string]p.DiffKind{"cluster": p.Update})

	// A second look would skip past this name.
	w.AddVM("prod-general-9-g9", nil)
	updated, err := instance.Update(w.ctx, p.UpdateRequest{Urn: urn(wire.MachinePlanType), Inputs: w.ledgerInputs(), State: state})
	must.Succeed(t, err)
	if got := typed[wire.MachinePlanState](t, updated.Properties).Plan.Generation; got != old.Plan.Generation+1 {
		t.Errorf("got the generation %d after %d", got, old.Plan.Generation)
	}
}

// Its settings are those of the last update, which may have failed and been taken back.
func TestARefreshPlansNothing(t *testing.T) {
	w := newWorld(t)
	state, err := w.firstPreview()
	must.Succeed(t, err)
	w.cluster.Image.Template = "deleted since"
	logins := len(w.Calls("Login"))
	instance := w.start(wire.Config{VCenter: wire.VCenter(w.Settings)}, false)
	request := p.DiffRequest{Urn: urn(wire.MachinePlanType), Inputs: w.ledgerInputs(), State: properties(t, state)}
	diff, err := instance.Diff(w.ctx, request)
	must.Succeed(t, err)
	if wantDiff(t, diff, nil); len(w.Calls("Login")) > logins {
		t.Error("it went to vCenter")
	}

	// An update goes on with the same instance.
	_, err = instance.Check(w.ctx, p.CheckRequest{Urn: request.Urn, Inputs: request.Inputs})
	must.Succeed(t, err)
	_, err = instance.Diff(w.ctx, request)
	must.Fail(t, err, "image.template")
}
