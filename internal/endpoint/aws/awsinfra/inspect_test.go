package awsinfra

import (
	"errors"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

func inspect(t *testing.T, cluster spec.Cluster) (network Network, err error) {
	t.Helper()
	a := run(t, func(ctx *pulumi.Context, provider pulumi.ProviderResource) error {
		network, err = Inspect(ctx, cluster, provider)
		return nil
	})
	same(t, a.keys(""))
	return network, err
}

func TestInspectAccepts(t *testing.T) {
	network, err := inspect(t, testCluster(func(_ *spec.Cluster, a *spec.AWS) {
		a.Internal.SecurityGroups = []string{"sg-1"}
		a.External.Listeners = []spec.Listener{{Port: 443, TargetPort: 443, Pool: "edge", PreserveClientIP: true}}
		a.DNS = &spec.DNS{Domain: "prod.example.test", APIZone: "ZPUBLIC", InternalZone: "ZPRIVATE"}
	}))
	must.Succeed(t, err)
	same(t, network.CIDRs, cidr("172.31.0.0/16"), cidr("100.64.0.0/24"))

	_, err = inspect(t, spec.Cluster{IAM: &spec.IAM{Bucket: "id"}})
	must.Succeed(t, err)
}

func TestInspectRefuses(t *testing.T) {
	for name, test := range map[string]struct {
		edit          func(*spec.Cluster, *spec.AWS)
		fields, words []string
	}{
		"a missing VPC, alone": {
			func(_ *spec.Cluster, a *spec.AWS) { a.VPC, a.Internal.Subnets = "vpc-9", []string{"subnet-9"} },
			[]string{"endpoint.aws.vpc"}, []string{"vpc-9 cannot be looked up: nothing matches\n", "credentials", "aws:region"},
		},
		"subnets and groups, all at once": {
			func(_ *spec.Cluster, a *spec.AWS) {
				a.Internal.Subnets = []string{"subnet-a", "subnet-9", "subnet-other", "subnet-a2"}
				a.External.SecurityGroups = []string{"sg-1", "sg-9", "sg-other"}
			},
			[]string{
				"endpoint.aws.internal.subnets[1]", "endpoint.aws.internal.subnets[2]", "endpoint.aws.internal.subnets[3]",
				"endpoint.aws.external.securityGroups[1]", "endpoint.aws.external.securityGroups[2]",
			},
			[]string{
				"subnet-9 cannot", "subnet-other is in another VPC, vpc-2", "eu-west-2a, like subnet-a", "sg-9 cannot",
				"sg-other is in another",
			},
		},
		"a missing zone, and one that only ends like the domain": {
			func(_ *spec.Cluster, a *spec.AWS) {
				a.DNS = &spec.DNS{Domain: "myexample.test", APIZone: "ZPUBLIC", InternalZone: "Z9"}
			},
			[]string{"endpoint.aws.dns.apiZone", "endpoint.aws.dns.internalZone"}, []string{"cannot hold api.myexample.test", "Z9 cannot"},
		},
		"client addresses outside the VPC": {
			func(_ *spec.Cluster, a *spec.AWS) {
				a.External.PreserveClientIP = true
				a.External.Listeners = []spec.Listener{{Port: 443, TargetPort: 443, Pool: "general", PreserveClientIP: true}}
			},
			[]string{"endpoint.aws.external.preserveClientIP", "endpoint.aws.external.listeners[0].preserveClientIP"},
			[]string{"10.20.0.0/24 of the pool general is outside vpc-1", "set proxyProtocol"},
		},
		"a subnet across the VPC's edge, once": {
			func(c *spec.Cluster, _ *spec.AWS) { c.ControlPlane.Network.Subnet = cidr("100.64.0.0/23") },
			[]string{"controlPlane.network.subnet"}, []string{"partly inside"},
		},
		"targets without a subnet": {
			func(c *spec.Cluster, _ *spec.AWS) { c.Network.Subnet = spec.Prefix{} },
			[]string{"network.subnet"}, []string{"is not set"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := inspect(t, testCluster(test.edit))
			must.Fail(t, err, test.words...)
			problems, _ := errors.AsType[spec.Problems](err)
			var fields []string
			for _, problem := range problems {
				fields = append(fields, problem.Field)
				if problem.Remedy == "" {
					t.Errorf("%v has no remedy", problem)
				}
			}
			same(t, fields, test.fields...)
		})
	}
}
