package spec

import (
	"cmp"
	"maps"
	"slices"
)

const (
	// ControlPlanePool is the control plane's name among the pools. No worker pool may take it.
	ControlPlanePool = "cp"
	// BalancerPool is the name of the endpoint type haproxy's VMs. With any other type a worker pool may take it.
	BalancerPool = "lb"
)

// Pool is the control plane, a worker pool or the balancers, with everything that it inherits filled in.
type Pool struct {
	Name string
	// Field is the pool's path in the stack file, for messages.
	Field string
	// Machines has Replicas set: to the number of its slots, which is autoscale.max until they are chosen. Its Network has
	// Addresses, or DHCP set, never both.
	Machines
	// Autoscale is the whole pool's, also in its ZonePools.
	Autoscale         *Autoscale
	KubernetesVersion Version
	MaxSurge          int
	MaxUnavailable    int
	// Balancer marks machines that are no nodes, and have no KubernetesVersion.
	Balancer bool
	// Domain is set in the ZonePools of a pool that is spread. Only they have their Placement and Network whole.
	Domain Domain

	parts []Pool
	// slots are the whole pool's. Nil, they run from 0 up to Replicas.
	slots []int
}

// IsControlPlane tells the control plane from the worker pools.
func (p Pool) IsControlPlane() bool { return p.Name == ControlPlanePool }

// Pools lists the control plane and the balancers, where the cluster has them, and then the worker pools.
func (c Cluster) Pools() []Pool {
	pools := make([]Pool, 0, len(c.WorkerPools)+2)
	if !c.IsHosted() {
		pools = append(pools, c.controlPlanePool())
	}
	if c.IsBalancer(BalancerPool) {
		pools = append(pools, c.balancerPool())
	}
	return c.appendWorkers(pools)
}

// Workers lists the worker pools by name.
func (c Cluster) Workers() []Pool { return c.appendWorkers(nil) }

// appendWorkers grows the list once, since a Pool is large.
func (c Cluster) appendWorkers(pools []Pool) []Pool {
	pools = slices.Grow(pools, len(c.WorkerPools))
	for _, name := range slices.Sorted(maps.Keys(c.WorkerPools)) {
		pools = append(pools, c.workerPool(name))
	}
	return pools
}

// IsBalancer tells whether a pool's machines are the endpoint's.
func (c Cluster) IsBalancer(pool string) bool {
	return pool == BalancerPool && c.Endpoint.Traits().OnBalancerVMs
}

// Pool finds one of Pools by name.
func (c Cluster) Pool(name string) (Pool, bool) {
	if name == ControlPlanePool {
		return c.controlPlanePool(), !c.IsHosted()
	}
	if c.IsBalancer(name) {
		return c.balancerPool(), true
	}
	if _, ok := c.WorkerPools[name]; !ok {
		return Pool{}, false
	}
	return c.workerPool(name), true
}

func (c Cluster) controlPlanePool() Pool {
	return c.spread(Pool{
		Name:              ControlPlanePool,
		Field:             "controlPlane",
		Machines:          c.ControlPlane.withDefaults(defaultControlPlanes),
		KubernetesVersion: c.KubernetesVersion,
		MaxSurge:          1,
	})
}

func (c Cluster) balancerPool() Pool {
	machines := c.Endpoint.withDefaults(c.Name).Effects().balancers
	return c.spread(Pool{Name: BalancerPool, Field: child("endpoint", string(c.Endpoint.Type)), Machines: machines, MaxSurge: 1, Balancer: true})
}

func (c Cluster) workerPool(name string) Pool {
	w := c.WorkerPools[name].withDefaults()
	w.Replicas = new(w.size())
	surge, unavailable := w.RollLimits(*w.Replicas)
	return c.spread(Pool{
		Name:              name,
		Field:             child("workerPools", name),
		Machines:          w.Machines,
		Autoscale:         w.Autoscale,
		slots:             w.slots,
		KubernetesVersion: cmp.Or(w.KubernetesVersion, c.KubernetesVersion),
		MaxSurge:          surge,
		MaxUnavailable:    unavailable,
	})
}

func (c Cluster) inherit(p Pool) Pool {
	p.Placement = p.Placement.over(p.Domain.Placement.over(c.Placement))
	p.Image = p.Image.over(c.Image)
	p.Network = p.Network.over(c.beneath(p))
	if p.Balancer {
		// The endpoint and the API servers have only IPv4.
		p.Network.IPv6 = IPv6{}
	} else {
		p.Extras = p.over(c.Extras)
	}
	return p
}

// over fills in what n leaves out from base.
func (n Network) over(base Network) Network {
	if len(n.Addresses) == 0 && !n.DHCP {
		n.Addresses = base.Addresses
	}
	n.DHCP = len(n.Addresses) == 0
	// On another network, a lease brings its own subnet and gateway.
	if !n.DHCP || !n.isElsewhere(base) {
		n.Subnet = cmp.Or(n.Subnet, base.Subnet)
		n.Gateway = cmp.Or(n.Gateway, base.Gateway)
	}
	// These belong to the wire, so a pool on another network does without them.
	if !n.isElsewhere(base) {
		n.MTU, n.Routes = cmp.Or(n.MTU, base.MTU), orInherited(n.Routes, base.Routes)
		n.IPv6 = n.IPv6.over(base.IPv6)
	}
	n.Name = cmp.Or(n.Name, base.Name)
	n.LeasesReserved = n.LeasesReserved || base.LeasesReserved
	n.DNS, n.SearchDomains, n.NTP = orInherited(n.DNS, base.DNS), orInherited(n.SearchDomains, base.SearchDomains), orInherited(n.NTP, base.NTP)
	return n
}

func orInherited[T any](own, base []T) []T {
	if len(own) == 0 {
		return base
	}
	return own
}

// isElsewhere reports whether a pool's own settings put it on another network than base. A stated subnet
// decides, since two port groups can carry the same one.
func (n Network) isElsewhere(base Network) bool {
	if n.Subnet.IsValid() && base.Subnet.IsValid() {
		return n.Subnet != base.Subnet
	}
	return n.Name != "" && base.Name != "" && n.Name != base.Name
}

// own is what the pool states itself, without what it inherits.
func (c Cluster) own(p Pool) Machines {
	if p.IsControlPlane() {
		return c.ControlPlane.Machines
	}
	if p.Balancer {
		return c.Endpoint.withDefaults(c.Name).Effects().balancers
	}
	return c.WorkerPools[p.Name].Machines
}

// source is the path of an inheritable setting: in the pool if the pool states it, else in the cluster.
func (p Pool) source(setting string, stated bool) string {
	if stated {
		return p.Field + "." + setting
	}
	return setting
}
