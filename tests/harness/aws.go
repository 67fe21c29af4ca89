package harness

import (
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
)

// AWSSite is what the lab's AWS account has before any stack.
type AWSSite struct {
	Region, VPC, SecurityGroup, PublicZone, PrivateZone, Policy string
	PrivateSubnets, PublicSubnets                               []string
}

// AWSResource is something that a stack has made in the lab's AWS.
type AWSResource struct {
	Kind, ID, Name string
	Tags           map[string]string
}

// AWSResources lists those of the given kinds, or all.
func AWSResources(t *testing.T, kinds ...string) []AWSResource {
	t.Helper()
	return slices.DeleteFunc(Decode[[]AWSResource](t, Run(t, "lab", "aws", "resources", "--json")), func(r AWSResource) bool {
		return len(kinds) > 0 && !slices.Contains(kinds, r.Kind)
	})
}

// Deployer is where the lab's commands seem to come from.
var Deployer = []spec.IngressRule{{CIDRs: []spec.Prefix{netip.MustParsePrefix("203.0.113.0/24")}}}

// UseAWS gives the stack an internal balancer at the quickest pace that AWS allows.
func (s *Stack) UseAWS(t *testing.T) AWSSite {
	site := Decode[AWSSite](t, Run(t, "lab", "aws", "site", "--json"))
	s.Endpoint = spec.Endpoint{Type: spec.EndpointAWS, AWS: &spec.AWS{
		VPC:                 site.VPC,
		Internal:            spec.LoadBalancer{Subnets: site.PrivateSubnets},
		HealthCheck:         spec.HealthCheck{Interval: spec.Duration(5 * time.Second)},
		DeregistrationDelay: spec.Duration(10 * time.Second),
		Tags:                map[string]string{"team": "platform"},
	}}
	return site
}
