package spec

import (
	"cmp"
	"net/netip"
	"slices"
	"time"
)

// withDefaults fills in only the block of the type, so that any other is refused as it was stated.
func (e Endpoint) withDefaults(cluster string) Endpoint {
	if e.Type = cmp.Or(e.Type, EndpointKubeVIP); e.Type == EndpointDisabled {
		return e
	}
	e.Port = cmp.Or(e.Port, APIServerPort)
	switch e.Type {
	case EndpointKeepalived:
		e.Keepalived = new(orZero(e.Keepalived).withDefaults(e.Host))
	case EndpointHAProxy:
		e.HAProxy = new(orZero(e.HAProxy).withDefaults(e.Host))
	case EndpointAWS:
		e.AWS = new(orZero(e.AWS).withDefaults())
	case EndpointF5:
		e.F5 = new(orZero(e.F5).withDefaults(cluster))
	}
	return e
}

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		return *pointer
	}
	return value
}

func (k Keepalived) withDefaults(host string) Keepalived {
	// VRRP has no router 0, which a host such as 10.20.1.0 in a /16 would give.
	if vip, err := netip.ParseAddr(host); err == nil {
		k.RouterID = cmp.Or(k.RouterID, int(vip.As16()[15]))
	}
	k.RouterID = cmp.Or(k.RouterID, 1)
	return k
}

func (h HAProxy) withDefaults(host string) HAProxy {
	h.Keepalived = h.Keepalived.withDefaults(host)
	h.CPUs = cmp.Or(h.CPUs, 2)
	h.Memory = cmp.Or(h.Memory, 2*GiB)
	h.Disk = cmp.Or(h.Disk, 40*GiB)
	return h
}

func defaultTenant(cluster string) string { return "slipway-" + cluster }

func (f F5) withDefaults(cluster string) F5 {
	if server, err := bigIP.parse(f.Server); err == nil {
		f.Server = server
	}
	f.Tenant = cmp.Or(f.Tenant, defaultTenant(cluster))
	f.LoginProvider = cmp.Or(f.LoginProvider, "tmos")
	f.Timeout = cmp.Or(f.Timeout, Duration(5*time.Minute))
	return f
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
