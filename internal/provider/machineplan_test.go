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

func (w *world) planInputs() property.Map {
	return properties(w.t, wire.MachinePlanInputs{Cluster: w.cluster, Identity: w.identity})
}

// checkPlan returns the checked inputs of the plan that follows another.
func (w *world) checkPlan(last wire.MachinePlanState) property.Map {
	w.t.Helper()
	checked, err := w.planner().Check(w.ctx, p.CheckRequest{Urn: urn(wire.MachinePlanType), Inputs: following(w.t, last, w.planInputs())})
	must.Succeed(w.t, err)
	return checked.Inputs
}

// comparePlans asks an instance that has made no plan, and so can go only by the checked inputs.
func (w *world) comparePlans(checked property.Map, old wire.MachinePlanState) (p.DiffResponse, error) {
	return w.planner().Diff(w.ctx, p.DiffRequest{Urn: urn(wire.MachinePlanType), Inputs: checked, State: properties(w.t, old)})
}

// firstPreview is made before the ClusterIdentity has an identity.
func (w *world) firstPreview() (wire.MachinePlanState, error) {
	created, err := w.planner().Create(w.ctx, p.CreateRequest{
		Urn: urn(wire.MachinePlanType), Properties: w.planInputs().Set("identity", property.New(property.Computed)), DryRun: true,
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

	created, err := w.planner().Create(w.ctx, p.CreateRequest{Urn: urn(wire.MachinePlanType), Properties: w.planInputs()})
	must.Succeed(t, err)
	if plan := typed[wire.MachinePlanState](t, created.Properties).Plan; !plan.SameMachines(preview.Plan.Plan) {
		t.Errorf("the update plans %+v, and its preview %+v", plan, preview.Plan)
	}
}

func TestAPlanAvoidsTheNameOfSomeoneElsesVM(t *testing.T) {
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
	_, err := w.planner().Create(w.ctx, p.CreateRequest{Urn: urn(wire.MachinePlanType), Properties: w.planInputs(), DryRun: true})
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
	diff, err := w.comparePlans(w.checkPlan(state), state)
	must.Succeed(t, err)
	wantDiff(t, diff, nil)
}

func TestAnUpdateCarriesOutTheCheckedPlanWithoutAnotherLook(t *testing.T) {
	w := newWorld(t)
	old, err := w.firstPreview()
	must.Succeed(t, err)
	checked := w.checkPlan(old)
	for name, value := range checked.All {
		if added := w.planInputs().Get(name).IsNull(); added && !value.Secret() || name == wire.LastPlanKey {
			t.Errorf("the engine would print or keep %s", name)
		}
	}

	logins := len(w.Calls("Login"))
	diff, err := w.comparePlans(checked, old)
	must.Succeed(t, err)
	wantDiff(t, diff, map[string]p.DiffKind{"cluster": p.Update})
	updated, err := w.planner().Update(w.ctx, p.UpdateRequest{Urn: urn(wire.MachinePlanType), Inputs: checked, State: properties(t, old)})
	must.Succeed(t, err)
	// A --replace calls Create instead.
	replaced, err := w.planner().Create(w.ctx, p.CreateRequest{Urn: urn(wire.MachinePlanType), Properties: checked})
	must.Succeed(t, err)
	for _, outputs := range []property.Map{updated.Properties, replaced.Properties} {
		if got := typed[wire.MachinePlanState](t, outputs).Plan.Generation; got != old.Plan.Generation+1 {
			t.Errorf("got the generation %d after %d", got, old.Plan.Generation)
		}
	}
	if len(w.Calls("Login")) > logins {
		t.Error("it went to vCenter")
	}
}

func TestAPlanThatDoesNotFollowTheStoredOneIsRefused(t *testing.T) {
	w := newWorld(t)
	read, err := w.firstPreview()
	must.Succeed(t, err)
	held := read
	held.Plan.Generation++
	for _, checked := range []property.Map{w.checkPlan(read), w.planInputs()} {
		_, err = w.comparePlans(checked, held)
		must.Fail(t, err, "is not the one that Pulumi holds")
	}
}

// With no VM left, the last plan is that of a creation whose first clone may have failed.
func TestAClusterThatWasInitializedIsNotPlannedAnew(t *testing.T) {
	w := newWorld(t)
	last, err := w.firstPreview()
	must.Succeed(t, err)
	_, err = w.comparePlans(w.checkPlan(last), last)
	must.Succeed(t, err)

	inputs := properties(t, wire.MachinePlanInputs{Cluster: w.cluster, Identity: w.identity, Contents: wire.Contents{Initialized: true}})
	_, err = w.comparePlans(following(t, last, inputs), last)
	must.Fail(t, err, "every control plane VM is gone")
}

// Its settings are those of the last update, which may have failed and been taken back.
func TestARefreshPlansNothing(t *testing.T) {
	w := newWorld(t)
	state, err := w.firstPreview()
	must.Succeed(t, err)
	w.cluster.Image.Template = "deleted since"
	logins := len(w.Calls("Login"))
	instance := w.start(wire.Config{VCenter: wire.VCenter(w.Settings)}, false)
	request := p.DiffRequest{Urn: urn(wire.MachinePlanType), Inputs: w.planInputs(), State: properties(t, state)}
	diff, err := instance.Diff(w.ctx, request)
	must.Succeed(t, err)
	wantDiff(t, diff, nil)
	if len(w.Calls("Login")) > logins {
		t.Error("it went to vCenter")
	}

	// An update goes on with the same instance.
	checked, err := instance.Check(w.ctx, p.CheckRequest{Urn: request.Urn, Inputs: following(t, state, request.Inputs)})
	must.Succeed(t, err)
	request.Inputs = checked.Inputs
	_, err = instance.Diff(w.ctx, request)
	must.Fail(t, err, "image.template")
}
