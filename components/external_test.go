package components_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

const (
	theirKubeconfig = "the external control plane's kubeconfig"
	theirStack      = "acme/planes/prod"
)

func hosted(c *components.Spec) {
	c.Endpoint, c.CNI = components.EndpointSpec{}, components.CNI{}
	c.ControlPlane = components.ControlPlaneSpec{External: &components.External{Kubeconfig: theirKubeconfig}}
}

// hostedFrom sets what only a Go program may state, so the result is not loaded again.
func hostedFrom(t *testing.T, external *components.External) components.Spec {
	t.Helper()
	cluster := spectest.Cluster(t, hosted)
	cluster.ControlPlane.External = external
	return cluster
}

func stackWith(stack, output string, value resource.PropertyValue) map[string]resource.PropertyMap {
	return map[string]resource.PropertyMap{stack: {resource.PropertyKey(output): value}}
}

func TestWorkersJoinAnExternalControlPlaneWhereverItsKubeconfigComesFrom(t *testing.T) {
	text := resource.NewProperty(theirKubeconfig)
	for name, test := range map[string]struct {
		external components.External
		given    pulumi.StringInput
		stacks   map[string]resource.PropertyMap
	}{
		"the spec":        {external: components.External{Kubeconfig: theirKubeconfig}},
		"a secret output": {external: components.External{Stack: theirStack}, stacks: stackWith(theirStack, "kubeconfig", resource.MakeSecret(text))},
		"a plain output":  {external: components.External{Stack: theirStack, Output: "admin"}, stacks: stackWith(theirStack, "admin", text)},
		"the program":     {given: pulumi.String(theirKubeconfig).ToStringOutput()},
	} {
		t.Run(name, func(t *testing.T) {
			e := &engine{stacks: test.stacks}
			cluster := e.upWith(t, components.ClusterArgs{Spec: hostedFrom(t, &test.external), Kubeconfig: test.given})
			if got, secret := await[string](t, cluster.Kubeconfig); got != theirKubeconfig || !secret {
				t.Errorf("the kubeconfig is %q, secret: %t", got, secret)
			}
			if got, secret := await[string](t, cluster.Endpoint.URL); got != hostedURL || secret {
				t.Errorf("the URL is %q, secret: %t", got, secret)
			}
			e.wantSecretIn(t, theirKubeconfig, wire.ProviderType)
			// The planner needs it too, since the ClusterIdentity's deletion takes the nodes out.
			for _, provider := range e.plannerAndLifecycle(t) {
				if got := revealed(inputAt(t, provider, "external.kubeconfig")); got != theirKubeconfig {
					t.Errorf("%s has the kubeconfig %v", provider.Name, got)
				}
			}
			for _, token := range []string{wire.ClusterInitType, wire.KubeadmAddonsType, releaseType} {
				e.wantNames(t, token)
			}
			e.wantNames(t, vmType, "c.general-0", "c.general-1")
			e.wantWaits(t, e.named(t, vmType, "c.general-0"), wire.APIEndpointType)
			e.wantWaits(t, e.named(t, wire.NodeType, "c.general-0"), wire.APIEndpointType, "c")
			e.wantWaits(t, e.some(t, kubernetesType)[0], wire.APIEndpointType, "c")
		})
	}
}

func TestAPodNetworkComesBetweenAnExternalControlPlaneAndItsWorkers(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t, hosted, func(c *components.Spec) { c.CNI.Type = components.CNIFlannel }))
	e.wantWaits(t, e.some(t, releaseType)[0], wire.APIEndpointType, "c")
	e.wantWaits(t, e.named(t, wire.NodeType, "c.general-1"), releaseType, "c.cp-cni")
}

func TestAnExternalControlPlaneNeedsExactlyOneKubeconfig(t *testing.T) {
	given := pulumi.String(theirKubeconfig)
	for want, args := range map[string]components.ClusterArgs{
		"is required, because endpoint.type is disabled": {Spec: hostedFrom(t, nil)},
		"has no kubeconfig":                  {Spec: hostedFrom(t, &components.External{})},
		"so does ClusterArgs.Kubeconfig":     {Spec: spectest.Cluster(t, hosted), Kubeconfig: given},
		"would not be used":                  {Spec: spectest.Cluster(t), Kubeconfig: given},
		"has no text by the name admin":      {Spec: hostedFrom(t, &components.External{Stack: theirStack, Output: "admin"})},
		"has no text by the name kubeconfig": {Spec: hostedFrom(t, &components.External{Stack: theirStack})},
	} {
		t.Run(want, func(t *testing.T) {
			e := &engine{stacks: stackWith(theirStack, "kubeconfig", resource.NewProperty(7.0))}
			must.Fail(t, errorOf(e.tryCluster(t, &args)), "controlPlane.external", want)
			e.wantNothingBuilt(t)
		})
	}
}

// The program itself ends with the engine's reason, which the SDK puts in the place of any other.
func TestAStackThatCannotBeReadIsNamed(t *testing.T) {
	e, args := new(engine), &components.ClusterArgs{Spec: hostedFrom(t, &components.External{Stack: theirStack})}
	must.Fail(t, e.run(t, func(ctx *pulumi.Context) error {
		_, err := components.NewCluster(ctx, "c", args)
		must.Fail(t, err, "controlPlane.external.stack", "cannot be read")
		return err
	}), "unknown stack")
	e.wantNothingBuilt(t)
}
