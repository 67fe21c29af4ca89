package components_test

import (
	"errors"
	"net/netip"
	"reflect"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

const (
	ownType    = "example:index:Balancer"
	memberType = "example:index:Member"
)

func declare(ctx *pulumi.Context, token, name string, inputs pulumi.Map, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	r := &struct{ pulumi.CustomResourceState }{}
	return r, ctx.RegisterResource(token, name, inputs, r, opts...)
}

// driver declares one resource, and returns it with front.
type driver struct {
	apiAddress *components.Frontend
	err        error
}

func (d driver) Provision(ctx *pulumi.Context, name string, args *components.DriverArgs, opts ...pulumi.ResourceOption) (*components.Frontend, error) {
	if d.apiAddress == nil {
		return nil, d.err
	}
	own, err := declare(ctx, ownType, name, pulumi.Map{"cluster": args.ClusterID, "backends": args.Backends}, append(opts, args.Protect)...)
	apiAddress := *d.apiAddress
	apiAddress.Resources = []pulumi.Resource{own}
	return &apiAddress, err
}

type attacher struct {
	driver
	refusal error
}

func (a attacher) Attach(ctx *pulumi.Context, name string, backend netip.AddrPort, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	if a.refusal != nil {
		return nil, a.refusal
	}
	return declare(ctx, memberType, name, pulumi.Map{"backend": pulumi.String(backend.String())}, opts...)
}

func custom(c *components.Spec) {
	c.Endpoint = components.EndpointSpec{Type: components.EndpointCustom, Host: "api.example.test", Port: 443}
}

func TestADriversFrontendReachesTheProviderAndTheKubeconfig(t *testing.T) {
	e := new(engine)
	cluster := e.upWith(t, components.ClusterArgs{
		Spec: spectest.Cluster(t, custom, func(c *components.Spec) { c.DeletionProtection = true }),
		Driver: driver{apiAddress: &components.Frontend{
			Host: pulumi.String("inner.example.test"), PublicHost: pulumi.String("outer.example.test").ToStringOutput(),
			Names:        []pulumi.StringInput{pulumi.String("other.example.test")},
			TargetGroups: []components.TargetGroup{{ARN: pulumi.String("an-arn"), Pool: components.ControlPlanePool, API: true, OutsideVPC: true}},
		}},
	})
	want := wire.APIEndpointInputs{
		Name:         "prod",
		APIAddress:   machine.APIAddress{Host: "inner.example.test", PublicHost: "outer.example.test", Port: 443, Names: []string{"other.example.test"}},
		TargetGroups: []balancer.TargetGroup{{ARN: "an-arn", Pool: "cp", API: true, OutsideVPC: true}},
	}
	if got := e.frontendInputs(t); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	e.wantServers(t, cluster, "https://outer.example.test:443", "https://outer.example.test:443")

	own := e.named(t, ownType, "c")
	wantInputs(t, own, map[string]string{"cluster": clusterID, "backends[3]": "10.20.0.23"})
	if !own.RegisterRPC.GetProtect() {
		t.Error("DriverArgs.Protect does not protect")
	}
	e.wantWaits(t, e.named(t, wire.ClusterInitType, "c.cp"), ownType, "c")
	for _, vm := range e.some(t, vmType) {
		e.wantWaits(t, vm, ownType)
	}
}

func TestADriverThatNamesNoHostServesTheSpecs(t *testing.T) {
	e := new(engine)
	cluster := e.upWith(t, components.ClusterArgs{Spec: spectest.Cluster(t, custom), Driver: driver{apiAddress: &components.Frontend{}}})
	e.wantServers(t, cluster, "https://api.example.test:443", "https://api.example.test:443")
	wantInputs(t, e.named(t, wire.APIEndpointType, "c"), map[string]string{"front.host": "api.example.test"})
}

func TestEachAddressIsAttachedOnceUnderANameThatARollKeeps(t *testing.T) {
	addresses := []string{"10.20.0.20", "10.20.0.21", "10.20.0.22", "10.20.0.23"}
	for _, before := range []*components.Spec{nil, new(spectest.Cluster(t, custom))} {
		e := &engine{before: before}
		e.upWith(t, components.ClusterArgs{
			Spec:   spectest.Cluster(t, custom, func(c *components.Spec) { c.ControlPlane.CPUs = 8 }),
			Driver: attacher{driver: driver{apiAddress: &components.Frontend{}}},
		})
		var names []string
		for _, address := range addresses {
			names = append(names, "c-"+address)
			// The endpoint's own port is 443.
			wantInputs(t, e.named(t, memberType, "c-"+address), map[string]string{"backend": address + ":6443"})
		}
		e.wantNames(t, memberType, names...)
		e.wantWaits(t, e.named(t, wire.NodeType, "c.cp-0"), memberType, names...)
		e.wantWaits(t, e.named(t, wire.ClusterInitType, "c.cp"), memberType, names...)
		e.wantWaits(t, e.named(t, vmType, "c.cp-0"), memberType)
	}
}

func TestADriversFailureStartsNoCluster(t *testing.T) {
	for want, failing := range map[string]components.EndpointDriver{
		"out of addresses":     driver{err: errors.New("out of addresses")},
		"returned no Frontend": driver{},
		"the pool is full":     attacher{driver{apiAddress: &components.Frontend{}}, errors.New("the pool is full")},
	} {
		e := new(engine)
		must.Fail(t, errorOf(e.tryCluster(t, &components.ClusterArgs{Spec: spectest.Cluster(t, custom), Driver: failing})), want)
		if got := slices.Concat(e.names(wire.APIEndpointType), e.names(wire.ClusterInitType), e.names(wire.NodeType)); len(got) > 0 {
			t.Errorf("%s: %v were declared", want, got)
		}
	}
}

func TestADriverGoesWithTheTypeCustomAndNoOther(t *testing.T) {
	for want, args := range map[string]components.ClusterArgs{
		"has no driver":     {Spec: spectest.Cluster(t, custom)},
		"would not be used": {Spec: spectest.Cluster(t, behindHAProxy), Driver: driver{}},
	} {
		e := new(engine)
		must.Fail(t, errorOf(e.tryCluster(t, &args)), "endpoint.type", want)
		e.wantNothingBuilt(t)
	}
}
