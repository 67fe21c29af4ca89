package components_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/stacks"
)

// Package stacks is tested here, because each binary with Pulumi's SDKs is slow to link.

func jsonOf[T any](t *testing.T, value T) string {
	t.Helper()
	text, err := json.Marshal(value)
	must.Succeed(t, err)
	return string(text)
}

func stackOf(t *testing.T, cluster components.Spec) *engine {
	t.Helper()
	e := &engine{config: vCenterConfig()}
	e.config[stackfile.ClusterKey] = jsonOf(t, cluster)
	return e
}

func (e *engine) runStack(t *testing.T) (exports map[string]pulumi.Input, err error) {
	t.Helper()
	t.Setenv(pulumi.EnvConfig, jsonOf(t, e.config))
	err = e.run(t, func(ctx *pulumi.Context) error {
		defer func() { exports = ctx.GetCurrentExportMap() }()
		return stacks.Run(ctx)
	})
	return exports, err
}

func exported[T any](t *testing.T, exports map[string]pulumi.Input, name string, wantSecret bool) T {
	t.Helper()
	output, ok := exports[name].(pulumi.Output)
	if !ok {
		t.Fatalf("%s is not exported", name)
	}
	value, secret := await[T](t, output)
	if secret != wantSecret {
		t.Errorf("%s is secret: %t, want %t", name, secret, wantSecret)
	}
	return value
}

func TestTheStacksOutputs(t *testing.T) {
	exports, err := stackOf(t, spectest.Cluster(t, func(c *components.Spec) { c.ControlPlane.Replicas = new(1) })).runStack(t)
	must.Succeed(t, err)
	if got := exported[string](t, exports, "kubeconfig", true); got != kubeconfig {
		t.Errorf("the kubeconfig is %q", got)
	}
	if got := exported[string](t, exports, "endpoint", false); got != "https://10.20.0.10:6443" {
		t.Errorf("the endpoint is %q", got)
	}
	if got := exported[[]string](t, exports, "endpointBackends", false); !slices.Equal(got, []string{"10.20.0.20", "10.20.0.21"}) {
		t.Errorf("the backends are %v", got)
	}
	expiry := exported[map[string]string](t, exports, "certificateExpiry", false)
	if got := slices.Sorted(maps.Keys(expiry)); !slices.Equal(got, []string{"authority", "kubeconfig", "prod-cp-0-g1"}) {
		t.Errorf("there are expiry dates for %v", got)
	}
	node := func(name, role, pool string) components.Node {
		return components.Node{Name: name, Role: role, Pool: pool, Address: "address-of-" + name, ProviderID: "vsphere://uuid-of-" + name}
	}
	want := []components.Node{
		node("prod-cp-0-g1", "control-plane", "cp"), node("prod-general-0-g1", "worker", "general"), node("prod-general-1-g1", "worker", "general"),
	}
	if got := exported[[]components.Node](t, exports, "nodes", false); !slices.Equal(got, want) {
		t.Errorf("the nodes are %v, want %v", got, want)
	}
}

func TestEachStackFileDeclaresItsCluster(t *testing.T) {
	for stack, vms := range map[string]int{"local": 5, "dev": 3, "prod": 10, "flatcar": 6, "esxi": 3} {
		t.Run(stack, func(t *testing.T) {
			report, err := stackfile.CheckFile("../stacks/Pulumi." + stack + ".yaml")
			must.Succeed(t, err)
			must.Succeed(t, report.Problems.Err())
			e := stackOf(t, report.Cluster)
			must.Succeed(t, errorOf(e.runStack(t)))
			if got := len(e.ofType(vmType)); got != vms {
				t.Errorf("got %d VMs, want %d", got, vms)
			}
			if protected := e.named(t, guardType, "cluster").RegisterRPC.GetProtect(); protected != (stack == "prod") {
				t.Errorf("protected: %t", protected)
			}
		})
	}
}

func TestTheStacksWithoutAVirtualAddressDeclareTheirClusters(t *testing.T) {
	for stack, balancers := range map[string]int{"vmc": 2, "hosted": 0} {
		t.Run(stack, func(t *testing.T) {
			report, err := stackfile.CheckFile("../stacks/Pulumi." + stack + ".yaml")
			must.Succeed(t, err)
			must.Succeed(t, report.Problems.Err())
			cluster := report.Cluster
			e := stackOf(t, cluster)
			if settings := cluster.Endpoint.AWS; settings != nil {
				e.config["aws:region"], e.account = region, &account{vpc: settings.VPC}
				if settings.DNS != nil {
					e.account.domain = settings.DNS.Domain
				}
			}
			if external := cluster.ControlPlane.External; external != nil {
				e.stacks = stackWith(external.Stack, external.Output, resource.MakeSecret(resource.NewProperty(theirKubeconfig)))
			}
			exports, err := e.runStack(t)
			must.Succeed(t, err)
			vms := 0
			for _, pool := range cluster.Pools() {
				vms += *pool.Replicas
			}
			if got := len(e.some(t, vmType)); got != vms || len(e.ofType(balancerType)) != balancers || cluster.IsHosted() != (stack == "hosted") {
				t.Errorf("got %d VMs and the balancers %v, want %d and %d", got, e.names(balancerType), vms, balancers)
			}
			if exported[string](t, exports, "kubeconfig", true) == "" {
				t.Error("the kubeconfig is empty")
			}
		})
	}
}

func TestAStackWithRolesExportsThem(t *testing.T) {
	e := stackOf(t, spectest.Cluster(t, withRoles))
	e.config["aws:region"] = region
	exports, err := e.runStack(t)
	must.Succeed(t, err)
	if got := exported[map[string]string](t, exports, "iamRoles", false); !maps.Equal(got, map[string]string{"dns": "arn-of-cluster-dns"}) {
		t.Errorf("the roles are %v", got)
	}
	if got := exports["serviceAccountIssuer"]; got != pulumi.String(issuer) {
		t.Errorf("the issuer is %v", got)
	}
}

func TestUnknownKeysStopTheStack(t *testing.T) {
	e := &engine{config: map[string]string{"vsphere:pasword": password, stackfile.ClusterKey: `{"nmae": "prod"}`}}
	must.Fail(t, errorOf(e.runStack(t)), "did you mean vsphere:password", "nmae")
	e.wantNothingBuilt(t)
}

func TestAStackWithNoClusterSaysSo(t *testing.T) {
	must.Fail(t, errorOf((&engine{config: vCenterConfig()}).runStack(t)), stackfile.ClusterKey)
}

func TestAnEncryptedHelmValueStaysSecret(t *testing.T) {
	const key = "an IPsec key"
	e := stackOf(t, spectest.Cluster(t, func(c *components.Spec) { c.CNI.Cilium = &components.Preset{Values: components.Values{"key": key}} }))
	e.secretKeys = []string{stackfile.ClusterKey}
	must.Succeed(t, errorOf(e.runStack(t)))
	e.wantSecretIn(t, key, releaseType, wire.MachinePlanType)
}
