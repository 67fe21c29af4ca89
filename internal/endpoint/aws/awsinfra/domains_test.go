package awsinfra

import (
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

func withSecondSubnet(subnet string) func(*spec.Cluster, *spec.AWS) {
	return func(c *spec.Cluster, _ *spec.AWS) {
		c.FailureDomains = []spec.FailureDomain{{Name: "a"}, {Name: "b", Network: spec.Network{Subnet: cidr(subnet)}}}
	}
}

func TestEveryDomainsSubnetIsOpen(t *testing.T) {
	a, _ := declareEndpoint(t, withSecondSubnet("10.21.0.0/24"))
	const in, out = "SecurityGroupIngressRule c-internal-in-6443-", "SecurityGroupEgressRule c-internal-out-6443-"
	same(t, a.keys(in), in+"10.20.0.0/24", in+"10.21.0.0/24", in+"172.31.8.0/24")
	same(t, a.keys(out), out+"10.20.0.0/24", out+"10.21.0.0/24")
}

func TestTargetsOnBothSidesOfTheVPCAreRefused(t *testing.T) {
	_, err := inspect(t, testCluster(withSecondSubnet("172.31.9.0/24")))
	must.Fail(t, err, "failureDomains[1].network.subnet: only one of the subnets", "all inside or all outside")
}
