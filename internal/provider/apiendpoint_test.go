package provider_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"testing"
	"time"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/endpoint/f5/f5test"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// created checks and creates a resource in a run of its own.
func created[State, In any](w *world, token string, in In, preview bool) (State, error) {
	w.t.Helper()
	instance, inputs := w.lifecycle(true), properties(w.t, in)
	_, err := instance.Check(w.ctx, p.CheckRequest{Urn: urn(token), Inputs: inputs})
	must.Succeed(w.t, err)
	response, err := instance.Create(w.ctx, p.CreateRequest{Urn: urn(token), Properties: inputs, DryRun: preview})
	return typed[State](w.t, response.Properties), err
}

func expectDiff[In, State any](w *world, token string, in In, old State, want map[string]p.DiffKind) {
	w.t.Helper()
	diff, err := w.lifecycle(true).Diff(w.ctx, p.DiffRequest{Urn: urn(token), Inputs: properties(w.t, in), State: properties(w.t, old)})
	must.Succeed(w.t, err)
	wantDiff(w.t, diff, want)
}

// behindADriver gives the cluster an endpoint that chooses its own names.
func (w *world) behindADriver() wire.APIEndpointInputs {
	w.cluster.Endpoint = spec.Endpoint{Type: spec.EndpointCustom, Port: 443}
	return wire.APIEndpointInputs{Name: "prod", APIAddress: machine.APIAddress{Host: "inside.example.test", PublicHost: "outside.example.test", Port: 443}}
}

func TestAnAPIEndpointChangesInPlaceWithItsNamesAndTargetGroups(t *testing.T) {
	w := newWorld(t)
	in := w.behindADriver()
	old, err := created[wire.APIEndpointState](w, wire.APIEndpointType, in, false)
	if want := "https://outside.example.test:443"; err != nil || old.URL != want || old.Server != want {
		t.Fatalf("got %+v, %v", old, err)
	}
	expectDiff(w, wire.APIEndpointType, in, old, nil)
	named, grouped := in, old
	named.APIAddress.Names, grouped.TargetGroups = []string{"api.example.test"}, []balancer.TargetGroup{{ARN: "gone", Pool: "general"}}
	expectDiff(w, wire.APIEndpointType, named, old, map[string]p.DiffKind{"front": p.Update})
	expectDiff(w, wire.APIEndpointType, in, grouped, map[string]p.DiffKind{"targetGroups": p.Update})
}

func TestOnlyAPreviewMayLackTheEndpointsHost(t *testing.T) {
	w := newWorld(t)
	in := w.behindADriver()
	in.APIAddress = machine.APIAddress{}
	if got, err := created[wire.APIEndpointState](w, wire.APIEndpointType, in, true); err != nil || got.URL+got.Server != "" {
		t.Errorf("got %+v, %v", got, err)
	}
	_, err := created[wire.APIEndpointState](w, wire.APIEndpointType, in, false)
	must.Fail(t, err, "returned no host")
}

func TestAnAPIEndpointCannotMoveAwayFromARunningControlPlane(t *testing.T) {
	w := newWorld(t)
	in := w.behindADriver()
	w.addMachine("prod-cp-0-g1", machine.Joined)
	w.editStatus("prod-cp-0-g1", func(status *machine.Status) { status.APIAddress = &in.APIAddress })
	_, err := created[wire.APIEndpointState](w, wire.APIEndpointType, in, true)
	must.Succeed(t, err)
	in.APIAddress.Host = "moved.example.test"
	_, err = created[wire.APIEndpointState](w, wire.APIEndpointType, in, true)
	must.Fail(t, err, "cannot move", "moved.example.test")
}

// externalAPI serves what kubeadm join reads, and returns its URL and a provider that has its kubeconfig.
func (w *world) externalAPI(version string) (string, p.Provider) {
	api := httptest.NewTLSServer(http.HandlerFunc(func(answer http.ResponseWriter, _ *http.Request) {
		answer.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(answer, `{"apiVersion": "v1", "kind": "ConfigMap", "gitVersion": %q}`, version)
	}))
	w.t.Cleanup(api.Close)
	theirs := pki.Identity{Kubernetes: pki.Pair{Certificate: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: api.Certificate().Raw}))}}
	kubeconfig, err := theirs.Kubeconfig("theirs", api.URL, pki.Pair{})
	must.Succeed(w.t, err)
	w.cluster = spectest.Cluster(w.t, func(c *spec.Cluster) {
		c.Endpoint, c.ControlPlane = spec.Endpoint{}, spec.ControlPlane{External: &spec.External{Stack: "theirs"}}
	})
	return api.URL, w.start(wire.Config{
		VCenter: wire.VCenter(w.Settings), Cluster: &w.cluster, Identity: w.identity, External: &wire.External{Kubeconfig: string(kubeconfig)},
	}, true)
}

func TestAnExternalEndpointHasAServerOnlyOnceNodesCanJoinIt(t *testing.T) {
	w := newWorld(t)
	in := wire.APIEndpointInputs{Name: "prod"}
	create := func(instance p.Provider, preview bool) (wire.APIEndpointState, error) {
		response, err := instance.Create(w.ctx, p.CreateRequest{Urn: urn(wire.APIEndpointType), Properties: properties(t, in), DryRun: preview})
		return typed[wire.APIEndpointState](t, response.Properties), err
	}
	url, tooOld := w.externalAPI("v1.33.0")
	if got, err := create(tooOld, true); err != nil || got.URL != url || got.Server != "" {
		t.Errorf("the preview has %+v, %v", got, err)
	}
	_, err := create(tooOld, false)
	must.Fail(t, err, "newer than the external control plane's")

	url, current := w.externalAPI("v1.34.0")
	state, err := create(current, false)
	if err != nil || state.Server != url {
		t.Fatalf("got %+v, %v", state, err)
	}
	for instance, want := range map[*p.Provider]map[string]p.DiffKind{&current: nil, &tooOld: {"front": p.Update}} {
		diff, err := instance.Diff(w.ctx, p.DiffRequest{Urn: urn(wire.APIEndpointType), Inputs: properties(t, in), State: properties(t, state)})
		must.Succeed(t, err)
		wantDiff(t, diff, want)
	}
}

func (w *world) behindF5() (*f5test.Server, wire.Tenant) {
	device := f5test.Start(w.t)
	settings := device.Settings()
	settings.Tenant, settings.LoginProvider, settings.Timeout = "prod", "tmos", spec.Duration(20*time.Second)
	w.cluster.Endpoint.Type, w.cluster.Endpoint.F5 = spec.EndpointF5, &settings
	return device, wire.Tenant{Name: settings.Tenant}
}

func TestATenantFollowsTheServingControlPlanesAndGoesWithItsResource(t *testing.T) {
	const name = "prod-cp-0-g1"
	w := newWorld(t)
	device, tenant := w.behindF5()
	for _, preview := range []bool{true, false} {
		_, err := created[wire.Tenant](w, wire.TenantType, tenant, preview)
		if err != nil || (len(device.Tenants()) == 0) != preview {
			t.Fatalf("got %v, %v in a preview: %t", device.Tenants(), err, preview)
		}
	}
	expectDiff(w, wire.TenantType, tenant, tenant, nil)

	member := netip.MustParseAddrPort("10.20.0.20:6443")
	w.addMachine(name, machine.Joined)
	w.editStatus(name, func(status *machine.Status) { status.Address = member.Addr() })
	expectDiff(w, wire.TenantType, tenant, tenant, map[string]p.DiffKind{"name": p.Update})
	instance, state := w.lifecycle(true), properties(t, tenant)
	_, err := instance.Update(w.ctx, p.UpdateRequest{Urn: urn(wire.TenantType), Inputs: state, State: state})
	must.Succeed(t, err)

	// The deletion that follows a --replace must leave it.
	w.declare(instance, wire.TenantType, tenant.Name)
	must.Succeed(t, w.remove(instance, wire.TenantType, tenant.Name))
	if got := device.Members(tenant.Name); !slices.Equal(got, []netip.AddrPort{member}) {
		t.Errorf("got the members %v", got)
	}
	if err := w.remove(w.lifecycle(false), wire.TenantType, tenant.Name); err != nil || len(device.Tenants()) > 0 {
		t.Errorf("%v is left, %v", device.Tenants(), err)
	}
}

func TestSomebodyElsesTenantIsRefusedInTheFirstPreviewWithTheOtherProblems(t *testing.T) {
	w := newWorld(t)
	device, tenant := w.behindF5()
	device.AddTenant(tenant.Name)
	w.cluster.Placement.Datastore = "ds2"
	_, err := w.firstPreview()
	must.Fail(t, err, "endpoint.f5.tenant", "placement.datastore")
}

func TestAddonsChangeInPlaceAndNeverAheadOfTheControlPlane(t *testing.T) {
	w := newWorld(t)
	old := wire.KubeadmAddons{KubernetesVersion: w.cluster.KubernetesVersion}
	ahead := wire.KubeadmAddons{KubernetesVersion: spec.MustVersion("v1.35.0"), ImageRepository: "inside.example.test"}
	expectDiff(w, wire.KubeadmAddonsType, old, old, nil)
	expectDiff(w, wire.KubeadmAddonsType, ahead, old, map[string]p.DiffKind{"kubernetesVersion": p.Update, "imageRepository": p.Update})

	// The API does not answer, so a preview that asked it would fail.
	_, err := w.lifecycle(true).Update(w.ctx, p.UpdateRequest{Urn: urn(wire.KubeadmAddonsType), Inputs: properties(t, ahead), State: properties(t, old), DryRun: true})
	must.Succeed(t, err)
	_, err = created[wire.KubeadmAddons](w, wire.KubeadmAddonsType, ahead, false)
	must.Fail(t, err, "not at v1.35.0 yet")
}
