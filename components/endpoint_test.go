package components_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func behindHAProxy(c *components.Spec) { c.Endpoint.Type = components.EndpointHAProxy }

func behindF5(c *components.Spec) {
	c.Endpoint.Type, c.Endpoint.F5 = components.EndpointF5, &components.F5{Server: "bigip.example.test", User: "svc", Password: "big-Green3"}
}

// builtIn has, for each type that serves a control plane of Slipway's own, the resources that serve it.
var builtIn = map[string]struct {
	edit  func(*components.Spec)
	token string
	parts []string
}{
	"kube-vip":   {edit: func(*components.Spec) {}},
	"keepalived": {edit: func(c *components.Spec) { c.Endpoint.Type = components.EndpointKeepalived }},
	"external":   {edit: func(c *components.Spec) { c.Endpoint.Type = components.EndpointExternal }},
	"haproxy":    {behindHAProxy, wire.NodeType, []string{"c.lb-0", "c.lb-1"}},
	"f5":         {behindF5, wire.TenantType, []string{"c"}},
	"aws":        {behindAWS, listenerType, []string{"c-external-6443", "c-internal-6443"}},
}

func (e *engine) frontendInputs(t *testing.T) wire.APIEndpointInputs {
	t.Helper()
	in, err := wire.Convert[wire.APIEndpointInputs](e.named(t, wire.APIEndpointType, "c").Inputs.Mappable())
	must.Succeed(t, err)
	return in
}

// wantServers compares the kubeconfig for people with the one that the Kubernetes provider is given.
func (e *engine) wantServers(t *testing.T, cluster *components.Cluster, people, provider string) {
	t.Helper()
	if text, secret := await[string](t, cluster.Kubeconfig); !secret || !strings.Contains(text, "server: "+people+"\n") || !strings.Contains(text, adminToken) {
		t.Errorf("want a secret that names %s, got (secret: %t)\n%s", people, secret, text)
	}
	e.wantSecretIn(t, adminToken)
	wantInputs(t, e.named(t, wire.ProviderType, "c.cp-relay"), map[string]string{"relay.server": provider})
}

func TestInAFirstCreationTheInitWaitsForTheBalancerAndNoVMDoes(t *testing.T) {
	for name, test := range builtIn {
		t.Run(name, func(t *testing.T) {
			e := inAWS().up(t, spectest.Cluster(t, test.edit))
			apiEndpoint, clusterInit := e.named(t, wire.APIEndpointType, "c"), e.named(t, wire.ClusterInitType, "c.cp")
			e.wantWaits(t, apiEndpoint, wire.MachinePlanType, "c")
			e.wantWaits(t, apiEndpoint, test.token, test.parts...)
			e.wantWaits(t, clusterInit, wire.APIEndpointType, "c")
			e.wantWaits(t, e.named(t, wire.NodeType, "c.general-0"), wire.APIEndpointType, "c")
			for _, r := range slices.Concat(e.some(t, wire.MachineType), e.some(t, vmType)) {
				for _, token := range []string{wire.APIEndpointType, wire.TenantType, wire.NodeType, vmType, balancerType, awsType} {
					e.wantWaits(t, r, token)
				}
			}
		})
	}
}

// Retiring a node takes it out of the balancer, and drains it through the endpoint.
func TestOnlyAMachineThatFirstRetiresAnotherWaitsForTheEndpoint(t *testing.T) {
	for name, test := range builtIn {
		t.Run(name, func(t *testing.T) {
			e := inAWS()
			e.before = new(spectest.Cluster(t, test.edit))
			e.up(t, spectest.Cluster(t, test.edit,
				spectest.Pool("general", func(p *components.WorkerPoolSpec) { p.CPUs, p.MaxSurge, p.MaxUnavailable = 8, new(0), new(1) }),
				spectest.Pool("added", func(*components.WorkerPoolSpec) {})))
			e.wantWaits(t, e.named(t, wire.MachineType, "c.general-0"), wire.APIEndpointType, "c")
			e.wantWaits(t, e.named(t, wire.MachineType, "c.added-0"), wire.APIEndpointType)
			e.wantWaits(t, e.named(t, wire.MachineType, "c.cp-0"), wire.APIEndpointType)
		})
	}
}

func TestAStatedAddressReachesTheFrontendAndTheKubeconfigUnchanged(t *testing.T) {
	for name, test := range builtIn {
		if name == "aws" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			e := new(engine)
			e.wantServers(t, e.upWith(t, components.ClusterArgs{Spec: spectest.Cluster(t, test.edit)}), "https://stated", "https://stated")
			wantInputs(t, e.named(t, wire.IdentityType, "c"), map[string]string{"server": "https://10.20.0.10:6443"})
			wantInputs(t, e.named(t, wire.APIEndpointType, "c"), map[string]string{
				"front.host": "10.20.0.10", "front.publicHost": "10.20.0.10", "front.port": "6443", "targetGroups": "[]",
			})
		})
	}
}

func TestHAProxyIsAPairOfMachinesThatAreNoNodes(t *testing.T) {
	e := new(engine)
	cluster := e.upWith(t, components.ClusterArgs{Spec: spectest.Cluster(t, behindHAProxy)})
	e.wantNames(t, vmType, "c.cp-0", "c.cp-1", "c.cp-2", "c.general-0", "c.general-1", "c.lb-0", "c.lb-1")
	backends, _ := await[[]string](t, cluster.Endpoint.Backends)
	documents := guestinfo(t, e)
	for _, vm := range e.ofType(vmType) {
		isBalancer := strings.HasPrefix(vm.Name, "c.lb-")
		if strings.Contains(documents[vm.Name+" guestinfo.userdata"], "ROLE=balancer") != isBalancer {
			t.Errorf("%s has the wrong role", vm.Name)
		}
		mark := inputAt(t, vm, `extraConfig["`+machine.MarkKey+`"]`).StringValue()
		if strings.Contains(mark, `"backends":`+jsonOf(t, backends)) != isBalancer || len(backends) != 4 {
			t.Errorf("with the backends %v, %s is marked %s", backends, vm.Name, mark)
		}
		if isBalancer {
			e.wantWaits(t, e.named(t, wire.NodeType, vm.Name), wire.ClusterInitType)
		}
	}
	if nodes, _ := await[[]components.Node](t, cluster.Nodes); len(nodes) != 5 {
		t.Errorf("the cluster's nodes are %v", nodes)
	}
}

func TestHAProxyRollsOneAtATimeAndAlone(t *testing.T) {
	e := (&engine{before: new(spectest.Cluster(t, behindHAProxy))}).up(t, spectest.Cluster(t, behindHAProxy, func(c *components.Spec) {
		c.Endpoint.HAProxy = &components.HAProxy{CPUs: 4}
	}))
	e.wantWaits(t, e.named(t, vmType, "c.lb-1"), wire.NodeType, "c.lb-0")
	wantInputs(t, e.named(t, vmType, "c.lb-1"), map[string]string{"name": "prod-lb-1-g2", "numCpus": "4"})
	wantInputs(t, e.named(t, vmType, "c.cp-0"), map[string]string{"name": "prod-cp-0-g1"})
}

// A protected machine could not be rolled.
func TestDeletionProtectionHoldsWhatHasTheAddressButNotHAProxysMachines(t *testing.T) {
	for name, own := range map[string][]string{"haproxy": nil, "f5": {wire.TenantType}, "aws": {balancerType, balancerType}} {
		e := inAWS().up(t, spectest.Cluster(t, builtIn[name].edit, func(c *components.Spec) { c.DeletionProtection = true }))
		var protected []string
		for _, r := range e.declared {
			if r.RegisterRPC.GetProtect() {
				protected = append(protected, r.TypeToken)
			}
		}
		want := slices.Sorted(slices.Values(append(own, wire.IdentityType, wire.APIEndpointType, guardType)))
		slices.Sort(protected)
		if !slices.Equal(protected, want) {
			t.Errorf("%s: %v are protected, want %v", name, protected, want)
		}
	}
}
