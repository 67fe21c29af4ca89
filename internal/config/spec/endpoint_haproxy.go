package spec

import "cmp"

type haproxyRules struct{ noSettings }

func (haproxyRules) traits() EndpointTraits {
	return EndpointTraits{Type: EndpointHAProxy, OnBalancerVMs: true, ipv4Only: true, hostRemedy: "give a free address in the balancers' subnet"}
}

func (haproxyRules) hasBlock(e Endpoint) bool { return e.HAProxy != nil }

func (haproxyRules) withDefaults(e Endpoint, _ string) Endpoint {
	e.HAProxy = new(orZero(e.HAProxy).withDefaults(e.Host))
	return e
}

func (h HAProxy) withDefaults(host string) HAProxy {
	h.Keepalived = h.Keepalived.withDefaults(host)
	h.CPUs = cmp.Or(h.CPUs, 2)
	h.Memory = cmp.Or(h.Memory, 2*GiB)
	h.Disk = cmp.Or(h.Disk, 40*GiB)
	return h
}

func (haproxyRules) validate(k *checker, c Cluster) {
	k.between("endpoint.haproxy.routerId", c.Endpoint.HAProxy.RouterID, 1, 255)
	if c.Bootstrap.Delivery == DeliveryPlain {
		k.conflict("bootstrap.delivery", "must be sealed with the endpoint type haproxy: a balancer is no node, so only its agent can report on it",
			"use sealed, or another endpoint.type")
	}
}

func (haproxyRules) effects(e Endpoint) EndpointEffects {
	h := orZero(e.HAProxy)
	return EndpointEffects{Fixed: h.fixed("endpoint.haproxy"), balancers: Machines{
		Replicas: new(2), CPUs: h.CPUs, Memory: h.Memory, Disk: h.Disk,
		Placement: h.Placement, Image: h.Image, Network: h.Network, FailureDomains: h.FailureDomains,
	}}
}
