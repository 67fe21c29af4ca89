package components_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func (e *engine) urns() []string {
	var urns []string
	for _, r := range e.declared {
		urns = append(urns, urnOf(r))
	}
	slices.Sort(urns)
	return urns
}

func TestOnlyWhatNeedsALiveClusterIsSkippedInADestroy(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t))
	clusterIdentity := urnOf(e.named(t, wire.IdentityType, "c"))
	for token, want := range map[string]string{
		wire.NodeType: clusterIdentity, releaseType: clusterIdentity,
		// A machine that was skipped would leave an interrupted clone behind.
		wire.MachineType: "",
		// The ClusterInit stops a destroy that cannot see the VMs.
		wire.ClusterInitType: "",
	} {
		for _, r := range e.some(t, token) {
			if got := r.RegisterRPC.GetDeletedWith(); got != want {
				t.Errorf("the %s %s is deleted with %q, want %q", token, r.Name, got, want)
			}
		}
	}
}

func TestDeletionProtectionHoldsBothEndsOfADestroyAndNoMachine(t *testing.T) {
	for on, want := range map[bool][]string{false: nil, true: {wire.APIEndpointType, wire.IdentityType, guardType}} {
		e := new(engine).up(t, spectest.Cluster(t, func(c *components.Spec) { c.DeletionProtection = on }))
		var protected []string
		for _, r := range e.declared {
			if r.RegisterRPC.GetProtect() {
				protected = append(protected, r.TypeToken)
			}
		}
		slices.Sort(protected)
		if !slices.Equal(protected, want) {
			t.Errorf("with deletionProtection %t, %v are protected, want %v", on, protected, want)
		}
	}
}

func TestTheAnchorIsToldWhatCannotChange(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t, func(c *components.Spec) { c.Endpoint.Type = components.EndpointKeepalived }))
	wantInputs(t, e.named(t, wire.IdentityType, "c"), map[string]string{
		"server": "https://10.20.0.10:6443", "fixed.name": "prod", "fixed.podSubnet": "10.244.0.0/16", "fixed.serviceSubnet": "10.96.0.0/12",
		`fixed["endpoint.type"]`: "keepalived", `fixed["endpoint.host"]`: "10.20.0.10", `fixed["endpoint.port"]`: "6443",
		`fixed["endpoint.keepalived.routerId"]`: "10",
	})
}

// A URN that followed the name would build a second cluster where the ClusterIdentity should refuse the change.
func TestTheClustersNameIsInNoURN(t *testing.T) {
	before := new(engine).up(t, spectest.Cluster(t)).urns()
	after := new(engine).up(t, spectest.Cluster(t, func(c *components.Spec) { c.Name = "staging" })).urns()
	if !slices.Equal(before, after) {
		t.Errorf("renaming changed\n%s\nto\n%s", strings.Join(before, "\n"), strings.Join(after, "\n"))
	}
}

func TestTwoClustersInOneProgramShareNothing(t *testing.T) {
	e := new(engine)
	must.Succeed(t, e.run(t, func(ctx *pulumi.Context) error {
		// Joined by hyphens, both pools would be a-b-c.
		for name, pool := range map[string]string{"a": "b-c", "a-b": "c"} {
			settings := spectest.Cluster(t, spectest.Pool(pool, func(*components.WorkerPoolSpec) {}))
			if _, err := components.NewCluster(ctx, name, &components.ClusterArgs{Spec: settings}); err != nil {
				return err
			}
		}
		return nil
	}))
	if urns := e.urns(); len(slices.Compact(slices.Clone(urns))) != len(urns) {
		t.Errorf("a URN is used twice:\n%s", strings.Join(urns, "\n"))
	}
	for _, node := range e.some(t, wire.NodeType) {
		cluster, _, _ := strings.Cut(node.Name, ".")
		e.wantWaits(t, node, wire.IdentityType, cluster)
	}
}

func TestANodeCarriesItsPoolsLabelsAndTaints(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t, spectest.Pool("general", func(p *components.WorkerPoolSpec) {
		p.Labels, p.Roles = map[string]string{"tier": "edge"}, []string{"ingress"}
		p.Taints = []components.Taint{{Key: "tier", Value: "edge", Effect: "NoSchedule"}}
	})))
	wantInputs(t, e.named(t, wire.NodeType, "c.general-0"), map[string]string{
		"vm": "uuid-of-prod-general-0-g1", "labels.tier": "edge", `labels["node-role.kubernetes.io/ingress"]`: "", "taints[0]": "tier=edge:NoSchedule",
	})
}

func TestAProgramCanPutItsOwnResourcesBetweenTheParts(t *testing.T) {
	e := new(engine)
	var workers *components.WorkerPool
	must.Succeed(t, e.run(t, func(ctx *pulumi.Context) error {
		foundation, err := components.NewFoundation(ctx, "base", &components.FoundationArgs{Spec: spectest.Cluster(t)})
		if err != nil {
			return err
		}
		endpoint, err := components.NewEndpoint(ctx, "api", &components.EndpointArgs{Foundation: foundation})
		if err != nil {
			return err
		}
		var balancer struct{ pulumi.CustomResourceState }
		if err := ctx.RegisterResource(ownType, "lb", pulumi.Map{"backends": endpoint.Backends}, &balancer, pulumi.Parent(endpoint)); err != nil {
			return err
		}
		controlPlane, err := components.NewControlPlane(ctx, "masters", &components.ControlPlaneArgs{Foundation: foundation, Endpoint: endpoint})
		if err != nil {
			return err
		}
		workers, err = components.NewWorkerPool(ctx, "pool", &components.WorkerPoolArgs{ControlPlane: controlPlane, Pool: "general"})
		return err
	}))

	// One more than there are replicas, for a roll.
	if backends := e.named(t, ownType, "lb").Inputs["backends"].ArrayValue(); len(backends) != 4 {
		t.Errorf("the balancer got %v, want four addresses", backends)
	}
	e.wantWaits(t, e.named(t, vmType, "masters-0"), ownType)
	if nodes, _ := await[[]components.Node](t, workers.Nodes); len(nodes) != 2 {
		t.Errorf("the pool has the nodes %v, want two", nodes)
	}
}

func TestAPoolMayBeEmptyOrUseDHCP(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t,
		spectest.Pool("general", func(p *components.WorkerPoolSpec) { p.Replicas = new(0) }),
		spectest.Pool("leased", func(p *components.WorkerPoolSpec) { p.Network.DHCP = true })))
	if vms := e.ofType(vmType); len(vms) != 4 {
		t.Errorf("got %d VMs, want three control planes and one worker", len(vms))
	}
	wantInputs(t, e.named(t, wire.MachineType, "c.leased-0"), map[string]string{"address": ""})
}
