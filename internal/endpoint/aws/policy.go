package aws

import (
	"fmt"

	"github.com/slipway/slipway/internal/config/spec"
)

// Opening is a list of address ranges that may reach the API.
type Opening struct {
	Field  string
	Ranges []spec.Prefix
}

// Openings lists the rules that admit to the API, also through a further listener. Other types of endpoint have none.
func Openings(endpoint spec.Endpoint) (openings []Opening) {
	if endpoint.AWS == nil {
		return nil
	}
	add := func(field string, rules []spec.IngressRule) {
		for i, rule := range rules {
			openings = append(openings, Opening{Field: fmt.Sprintf("%s.ingress[%d].cidrs", field, i), Ranges: rule.CIDRs})
		}
	}
	for _, side := range endpoint.AWS.Sides() {
		field, balancer := "endpoint.aws."+string(side), endpoint.AWS.Balancer(side)
		add(field, balancer.Ingress)
		for i, listener := range balancer.Listeners {
			toControlPlane := listener.Pool == "" || listener.Pool == spec.ControlPlanePool
			if toControlPlane && listener.TargetPort == spec.APIServerPort {
				add(fmt.Sprintf("%s.listeners[%d]", field, i), listener.Ingress)
			}
		}
	}
	return openings
}

// LacksTag tells whether the endpoint has balancers in AWS, and they have no such tag.
func LacksTag(endpoint spec.Endpoint, key string) bool {
	return endpoint.AWS != nil && endpoint.AWS.Tags[key] == ""
}
