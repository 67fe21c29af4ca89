package spec

import (
	"cmp"
	"net/netip"
	"strconv"
)

type keepalivedRules struct{ noSettings }

var keepalivedPaths = []string{
	"/etc/keepalived/keepalived.conf", "/etc/keepalived/slipway-check", "/etc/systemd/system/keepalived.service.d/slipway.conf",
}

func (keepalivedRules) traits() EndpointTraits {
	return EndpointTraits{
		Type: EndpointKeepalived, OnControlPlane: true, PermanentAddress: true,
		hostRemedy: "give a free address in the control plane's subnet", ownedPaths: keepalivedPaths,
	}
}

func (keepalivedRules) hasBlock(e Endpoint) bool { return e.Keepalived != nil }

func (keepalivedRules) withDefaults(e Endpoint, _ string) Endpoint {
	e.Keepalived = new(orZero(e.Keepalived).withDefaults(e.Host))
	return e
}

func (k Keepalived) withDefaults(host string) Keepalived {
	// VRRP has no router 0, which a host such as 10.20.1.0 in a /16 would give.
	if vip, err := netip.ParseAddr(host); err == nil {
		k.RouterID = cmp.Or(k.RouterID, int(vip.As16()[15]))
	}
	k.RouterID = cmp.Or(k.RouterID, 1)
	return k
}

func (keepalivedRules) validate(k *checker, c Cluster) {
	k.between("endpoint.keepalived.routerId", c.Endpoint.Keepalived.RouterID, 1, 255)
}

func (keepalivedRules) warnings(c Cluster) []string {
	if c.IsHosted() || c.controlPlanePool().Image.Format != Ignition {
		return nil
	}
	return []string{"endpoint.type: Flatcar has no keepalived and cannot install it; " +
		"unless your template has it, use kube-vip or a load balancer"}
}

func (keepalivedRules) effects(e Endpoint) EndpointEffects {
	return EndpointEffects{Fixed: orZero(e.Keepalived).fixed("endpoint.keepalived")}
}

// fixed has the router ID, since with two of them old and new machines would each elect a holder of the address.
func (k Keepalived) fixed(block string) map[string]string {
	return map[string]string{block + ".routerId": strconv.Itoa(k.RouterID)}
}
