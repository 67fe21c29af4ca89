package components_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/policyx"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/policy/policytest"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// wantBroken applies the policy pack to some of what was declared.
func (e *engine) wantBroken(t *testing.T, declared []pulumi.MockResourceArgs, options string, want ...string) {
	t.Helper()
	pack, err := policytest.Pack(t, "prod", e.config)
	must.Succeed(t, err)
	var resources []policyx.AnalyzerResource
	for _, r := range declared {
		resources = append(resources, policyx.AnalyzerResource{
			Type: r.TypeToken, Name: r.Name, URN: urnOf(r), Properties: resource.FromResourcePropertyMap(r.Inputs),
			Options: pulumi.ResourceOptions{Protect: r.RegisterRPC.GetProtect()},
		})
	}
	broken, err := policytest.Judge(t, pack, options, resources...)
	must.Succeed(t, err)
	if !slices.Equal(slices.Sorted(maps.Keys(broken)), want) {
		t.Errorf("got %v, want %v", broken, want)
	}
}

func protected(c *components.Spec) { c.DeletionProtection = true }

func TestTheStacksForProductionBreakNoRule(t *testing.T) {
	for _, stack := range []string{"prod", "vmc"} {
		report, err := stackfile.CheckFile("../stacks/Pulumi." + stack + ".yaml")
		must.Succeed(t, err)
		e := stackOf(t, report.Cluster)
		if settings := report.Cluster.Endpoint.AWS; settings != nil {
			e.config["aws:region"], e.account = region, &account{vpc: settings.VPC, domain: settings.DNS.Domain}
		}
		must.Succeed(t, errorOf(e.runStack(t)))
		e.some(t, vmType)
		e.wantBroken(t, e.declared, "{}")
	}
}

func TestAnAccountThatIsAllowedOrElsewhereBreaksNoRule(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t, protected, withDriver, managedFrom(components.Management{Kubeconfig: managementKubeconfig})))
	e.wantBroken(t, e.declared, `{"no-vcenter-credentials-in-cluster": {"allowCsi": true}}`)
	e.wantBroken(t, e.some(t, wire.MachinePlanType), "{}", "no-vcenter-credentials-in-cluster")
}

func TestWhatHooksAndAddonsBringIsJudgedAboveTheAnchor(t *testing.T) {
	const token = "q7w8e9.0123456789abcdef"
	e := new(engine)
	e.upWith(t, components.ClusterArgs{
		Spec: spectest.Cluster(t, protected, func(c *components.Spec) {
			c.Addons = map[string]components.Addon{"base": {Manifest: components.Text(strings.Replace(addonManifest, "hunter2", password, 1))}}
		}),
		Hooks: components.Hooks{AmendFirstBoot: func(_ string, data *components.FirstBoot) error {
			data.Commands = [][]string{{"enrol", token}}
			return nil
		}},
	})
	e.wantBroken(t, e.some(t, wire.FoundationType), "{}", "no-secrets-in-guestinfo", "no-vcenter-credentials-in-cluster")
	e.wantBroken(t, e.some(t, vmType), "{}", "no-secrets-in-guestinfo")
	e.wantBroken(t, e.some(t, secretType), "{}", "no-vcenter-credentials-in-cluster")
	e.wantSecretIn(t, token, wire.FoundationType)
}
