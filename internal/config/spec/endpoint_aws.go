package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"
)

type awsRules struct{ noSettings }

var awsNamesItself = &Problem{
	Message: "does not apply, because AWS names the balancers",
	Remedy:  "remove it; for a name of your own, use endpoint.aws.dns, or your own record and endpoint.extraNames",
}

func (awsRules) traits() EndpointTraits {
	return EndpointTraits{Type: EndpointAWS, ChoosesAddress: true, InAWS: true, ipv4Only: true, checksOverTLS: true, hostRefusal: awsNamesItself}
}

func (awsRules) hasBlock(e Endpoint) bool { return e.AWS != nil }

func (awsRules) withDefaults(e Endpoint, _ string) Endpoint {
	e.AWS = new(orZero(e.AWS).withDefaults())
	return e
}

func (a AWS) withDefaults() AWS {
	if name := fold(a.Type); name == networkType || name == "nlb" {
		a.Type = networkType
	}
	if a.DNS != nil {
		a.DNS = new(*a.DNS)
		a.DNS.Domain = normalHost(a.DNS.Domain)
	}
	a.Internal = a.Internal.withDefaults()
	if a.Private {
		a.DeployFrom = cmp.Or(a.DeployFrom, SideInternal)
	} else {
		a.DeployFrom = cmp.Or(a.DeployFrom, SideExternal)
		a.External = new(orZero(a.External).withDefaults())
	}
	a.CrossZone = cmp.Or(a.CrossZone, new(true))
	a.HealthCheck.Interval = cmp.Or(a.HealthCheck.Interval, Duration(10*time.Second))
	a.HealthCheck.Timeout = cmp.Or(a.HealthCheck.Timeout, min(a.HealthCheck.Interval, Duration(5*time.Second)))
	a.HealthCheck.HealthyThreshold = cmp.Or(a.HealthCheck.HealthyThreshold, 2)
	a.HealthCheck.UnhealthyThreshold = cmp.Or(a.HealthCheck.UnhealthyThreshold, 2)
	a.DeregistrationDelay = cmp.Or(a.DeregistrationDelay, Duration(3*time.Minute))
	return a
}

func (b LoadBalancer) withDefaults() LoadBalancer {
	b.Listeners = slices.Clone(b.Listeners)
	for i, listener := range b.Listeners {
		b.Listeners[i].Pool = cmp.Or(listener.Pool, ControlPlanePool)
		b.Listeners[i].TargetPort = cmp.Or(listener.TargetPort, listener.Port)
	}
	return b
}

func (awsRules) warnings(c Cluster) (warnings []string) {
	const text = "%s.%s.ingress: 0.0.0.0/0 opens the API to everybody who can reach the balancer; list the ranges that need it"
	a := c.Endpoint.AWS
	for _, side := range a.Sides() {
		if slices.ContainsFunc(a.Balancer(side).Ingress, IngressRule.admitsAll) {
			warnings = append(warnings, fmt.Sprintf(text, awsField, side))
		}
	}
	return warnings
}

func (r IngressRule) admitsAll() bool {
	return slices.ContainsFunc(r.CIDRs, func(cidr Prefix) bool { return cidr.Bits() == 0 })
}

func (awsRules) effects(e Endpoint) EndpointEffects {
	a := orZero(e.AWS)
	effects := EndpointEffects{
		// Each of these would change a name that is in the certificates and in every kubelet's configuration.
		Fixed: map[string]string{
			awsField + ".vpc":              a.VPC,
			awsField + ".private":          strconv.FormatBool(a.Private),
			awsField + ".dns.apiZone":      a.DNS.APIName(),
			awsField + ".dns.internalZone": a.DNS.InternalName(),
		},
		Growing:           map[string][]string{},
		DeploysFromInside: a.DeployFrom == SideInternal,
		Access:            Endpoint{AWS: &AWS{DeployFrom: a.DeployFrom}},
	}
	for _, side := range a.Sides() {
		field, balancer := child(awsField, string(side)), a.Balancer(side)
		effects.Fixed[field+".name"], effects.Growing[field+".subnets"] = balancer.Name, balancer.Subnets
	}
	return effects
}
