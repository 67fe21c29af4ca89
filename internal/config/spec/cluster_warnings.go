package spec

import (
	"fmt"
	"slices"
	"strings"
)

// Warnings lists what is valid but likely to cause trouble. Each starts with its field.
func (c Cluster) Warnings() []string {
	c = c.withDefaults()
	pools := c.Pools()
	nodes, workers, surge := 0, 0, 0
	for _, p := range pools {
		if p.Balancer {
			continue
		}
		nodes += *p.Replicas
		surge = max(surge, p.surge())
		if !p.IsControlPlane() {
			workers += *p.Replicas
		}
	}

	warnings := c.versionWarnings()
	warn := func(when bool, text string) {
		if when {
			warnings = append(warnings, text)
		}
	}
	warn(c.Bootstrap.Delivery == DeliveryPlain,
		"bootstrap.delivery: plain lets anyone who can read a VM's settings in vCenter read its join token, and a control plane's CA keys, "+
			"until it has joined, and vCenter's events may keep them for longer; use sealed wherever it works")
	warn(nodes-workers == 1, "controlPlane.replicas: a single control plane is not highly available, and losing its VM loses etcd; use 3, or keep backups")
	warn(workers == 0 && c.IsHosted(), "workerPools: there are no workers and the control plane is external, so the stack has no machine; add a pool")
	warn(workers == 0 && !c.IsHosted() && !c.ControlPlane.Schedulable,
		"workerPools: there are no workers, so ordinary pods cannot run; add some, or set controlPlane.schedulable")
	alwaysHasWorkers := slices.ContainsFunc(c.AtMin().Workers(), func(p Pool) bool { return *p.Replicas > 0 })
	warn(workers > 0 && !alwaysHasWorkers && !c.IsHosted() && !c.ControlPlane.Schedulable,
		"workerPools: every pool can shrink to 0, and then only pods that tolerate the control plane's taint can run; "+
			"give the cluster autoscaler that toleration, or raise an autoscale.min")
	warn(c.CNI.Type == CNINone && !c.IsHosted(), "cni.type: with none, nodes stay NotReady until you install a pod network")
	warn(c.Drain.Force, "drain.force: pods that remain at the timeout are deleted, whatever their disruption budgets say")
	warn(nodes+surge > c.family().nodesIn(c.PodSubnet),
		fmt.Sprintf("podSubnet: %s has no /%d left for the extra nodes of a roll, and cannot change later; use a larger one", c.PodSubnet, c.family().pods.narrowest))
	warnings = append(warnings, c.Endpoint.rules().warnings(c)...)
	for _, p := range pools {
		warnings = append(warnings, quorumWarning(p)...)
	}
	return slices.Concat(warnings, dnsWarnings(pools), surgeWarnings(pools),
		c.vendorWarnings(), c.safeguardWarnings(), c.placeholderWarnings(), c.podRangeWarnings())
}

// dnsWarnings has one entry for all pools, since they inherit the cluster's servers. No lease brings a static machine any.
func dnsWarnings(pools []Pool) []string {
	var fields []string
	for _, p := range pools {
		if slices.ContainsFunc(p.ZonePools(), func(part Pool) bool { return !part.Network.DHCP && len(part.Network.DNS) == 0 }) {
			fields = append(fields, p.Field)
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return []string{"network.dns: the machines of " + strings.Join(fields, ", ") + " have static addresses and no DNS server, " +
		"so they can resolve no registry's name, and pods no name outside the cluster; list your servers"}
}

// surge is how many extra machines a roll of the pool runs at most.
func (p Pool) surge() int { return min(p.MaxSurge, *p.Replicas) }

func surgeWarnings(pools []Pool) []string {
	var static []Pool
	for _, p := range pools {
		static = append(static, p.byAddresses()...)
	}
	shared := shareOut(static)
	var warnings []string
	for i, p := range static {
		if p.hasSpare() {
			continue
		}
		if spare := shared.spare(i, p.surge()); spare < p.surge() {
			need := count(p.surge(), "spare address", "spare addresses")
			if p.Domain.Name != "" {
				need += " in " + p.Domain.Name
			}
			warnings = append(warnings, fmt.Sprintf("%s.maxSurge: a roll needs %s, and the pool has %d; add addresses, or set maxSurge to %d", p.Field, need, spare, spare))
		}
	}
	return warnings
}
