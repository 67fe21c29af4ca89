package spec

import (
	"cmp"
	"maps"
	"time"
)

const (
	defaultControlPlanes = 3
	defaultWorkers       = 1
)

// withDefaults fills in what is left out. It copies whatever it changes, so the caller's value stays as it is.
func (c Cluster) withDefaults() Cluster {
	c.PodSubnet = cmp.Or(c.PodSubnet, c.family().podSubnet)
	c.ServiceSubnet = cmp.Or(c.ServiceSubnet, c.family().serviceSubnet)
	if c.IPv6 != nil {
		c.IPv6 = new(c.IPv6.withDefaults())
	}
	if c.IsHosted() {
		c.Endpoint.Type = cmp.Or(c.Endpoint.Type, HostedEndpoint().Type)
		c.ControlPlane.External = new(c.ControlPlane.External.withDefaults())
		// Others may run nodes there, with a pod network of their own.
		c.CNI.Type = cmp.Or(c.CNI.Type, CNINone)
	} else {
		c.ControlPlane.Machines = c.ControlPlane.withDefaults(defaultControlPlanes)
	}
	c.Endpoint = c.Endpoint.withDefaults(c.Name)

	var pools map[string]WorkerPool
	if len(c.WorkerPools) > 0 {
		pools = make(map[string]WorkerPool, len(c.WorkerPools))
	}
	for name, pool := range c.WorkerPools {
		pools[name] = pool.withDefaults()
	}
	c.WorkerPools = pools

	c.CNI.Type = cmp.Or(c.CNI.Type, CNICilium)
	if c.CNI.Chart != nil {
		c.CNI.Chart = new(*c.CNI.Chart)
		c.CNI.Chart.Namespace = cmp.Or(c.CNI.Chart.Namespace, "kube-system")
	}
	c.Addons = maps.Clone(c.Addons)
	for name, addon := range c.Addons {
		if addon.Chart != nil {
			addon.Chart = new(*addon.Chart)
			addon.Chart.Namespace = cmp.Or(addon.Chart.Namespace, name)
			c.Addons[name] = addon
		}
	}
	if c.ControlPlane.OIDC != nil && !c.IsHosted() {
		c.ControlPlane.OIDC = new(*c.ControlPlane.OIDC)
		c.ControlPlane.OIDC.Prefix = cmp.Or(c.ControlPlane.OIDC.Prefix, "oidc:")
	}
	c = c.withCloudDefaults()
	c.Bootstrap.Delivery = cmp.Or(c.Bootstrap.Delivery, DeliverySealed)
	c.Bootstrap.ConcurrentClones = cmp.Or(c.Bootstrap.ConcurrentClones, 16)
	c.Bootstrap.Timeout = cmp.Or(c.Bootstrap.Timeout, Duration(15*time.Minute))
	c.Drain.Timeout = cmp.Or(c.Drain.Timeout, Duration(10*time.Minute))
	c.Certificates.Validity = cmp.Or(c.Certificates.Validity, Duration(365*day))
	c.Certificates.RenewBefore = cmp.Or(c.Certificates.RenewBefore, Duration(90*day))
	if c.Backups != nil {
		c.Backups = new(c.Backups.withDefaults())
	}
	if c.Remediation != nil {
		c.Remediation = new(*c.Remediation)
		if *c.Remediation != (Remediation{}) {
			c.Remediation.NotReadyFor = c.RepairRules().NotReadyFor
		}
		c.Remediation.MaxUnhealthy = cmp.Or(c.Remediation.MaxUnhealthy, 1)
	}
	return c
}

func (e External) withDefaults() External {
	if e.Stack != "" {
		e.Output = cmp.Or(e.Output, "kubeconfig")
	}
	e.Timeout = cmp.Or(e.Timeout, Duration(10*time.Minute))
	return e
}

func (m Machines) withDefaults(replicas int) Machines {
	m.Replicas = cmp.Or(m.Replicas, &replicas)
	m.CPUs = cmp.Or(m.CPUs, 2)
	m.Memory = cmp.Or(m.Memory, 4*GiB)
	m.Disk = cmp.Or(m.Disk, 40*GiB)
	return m
}

func (w WorkerPool) withDefaults() WorkerPool {
	stated := w.Replicas
	w.Machines = w.Machines.withDefaults(defaultWorkers)
	if w.Autoscale != nil {
		w.Replicas = stated
	}
	return w.withRollDefaults()
}
