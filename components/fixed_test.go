package components_test

import (
	"maps"
	"reflect"
	"testing"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// The keys are in the state of running clusters, so they are a format.
func TestTheFixedSettingsOfEachType(t *testing.T) {
	own := func(endpoint string, more map[string]string) map[string]string {
		fixed := map[string]string{
			"name": "prod", "controlPlane": "Slipway's own", "podSubnet": "10.244.0.0/16", "serviceSubnet": "10.96.0.0/12",
			"endpoint.type": endpoint, "endpoint.host": "10.20.0.10", "endpoint.port": "6443",
		}
		maps.Copy(fixed, more)
		return fixed
	}
	for name, test := range map[string]struct {
		edit    func(*components.Spec)
		fixed   map[string]string
		growing map[string][]string
	}{
		"kube-vip": {edit: func(*components.Spec) {}, fixed: own("kube-vip", nil)},
		"roles":    {edit: withRoles, fixed: own("kube-vip", map[string]string{"aws:region": region})},
		"haproxy":  {edit: behindHAProxy, fixed: own("haproxy", map[string]string{"endpoint.haproxy.routerId": "10"})},
		"f5":       {edit: behindF5, fixed: own("f5", map[string]string{"endpoint.f5.tenant": "slipway-prod"})},
		"hosted":   {edit: hosted, fixed: map[string]string{"name": "prod", "controlPlane": "external", "endpoint.type": "disabled"}},
		"aws": {
			func(c *components.Spec) {
				behindAWS(c)
				c.Endpoint.AWS.External.Name, c.Endpoint.AWS.DNS = "front", &components.DNS{Domain: "example.test", APIZone: "Z1"}
			},
			own("aws", map[string]string{
				"endpoint.host": "", "aws:region": region, "endpoint.aws.vpc": vpc, "endpoint.aws.private": "false",
				"endpoint.aws.dns.apiZone": "api.example.test", "endpoint.aws.dns.internalZone": "",
				"endpoint.aws.internal.name": "", "endpoint.aws.external.name": "front",
			}),
			map[string][]string{"endpoint.aws.internal.subnets": {"subnet-0000000a"}, "endpoint.aws.external.subnets": {"subnet-0000000b"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := wire.Convert[wire.IdentityInputs](inAWS().up(t, spectest.Cluster(t, test.edit)).named(t, wire.IdentityType, "c").Inputs.Mappable())
			must.Succeed(t, err)
			if !maps.Equal(got.Fixed, test.fixed) || !reflect.DeepEqual(got.Growing, test.growing) {
				t.Errorf("got %v and %v, want %v and %v", got.Fixed, got.Growing, test.fixed, test.growing)
			}
		})
	}
}
