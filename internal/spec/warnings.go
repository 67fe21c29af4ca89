package spec

import (
	"fmt"
	"slices"
)

// Warnings lists what is valid but likely to cause trouble. Each starts with its field.
func (c Cluster) Warnings() []string {
	c = c.withDefaults()
	pools := c.Pools()
	nodes, surge := 0, 0
	for _, p := range pools {
		nodes += *p.Replicas
		surge = max(surge, p.surge())
	}
	controlPlanes := *c.ControlPlane.Replicas

	var warnings []string
	warn := func(when bool, text string) {
		if when {
			warnings = append(warnings, text)
		}
	}
	warn(c.Bootstrap.Delivery == DeliveryPlain,
		"bootstrap.delivery: plain lets anyone who can read a VM's settings in vCenter read its join token, and a control plane's CA keys, until it has joined")
	warn(controlPlanes == 1, "controlPlane.replicas: a single control plane is not highly available, and losing its VM loses etcd; use 3, or keep backups")
	warn(nodes == controlPlanes && !c.ControlPlane.Schedulable,
		"workerPools: there are no workers, so ordinary pods cannot run; add some, or set controlPlane.schedulable")
	warn(c.CNI.Type == CNINone, "cni.type: with none, nodes stay NotReady until you install a pod network")
	warn(c.Drain.Force, "drain.force: pods that remain at the timeout are deleted, whatever their disruption budgets say")
	warn(nodes+surge > c.nodesInPodSubnet(),
		fmt.Sprintf("podSubnet: %s has no /24 left for the extra nodes of a roll, and cannot change later; use a larger one", c.PodSubnet))
	return append(warnings, surgeWarnings(pools)...)
}

// surge is how many extra machines a roll of the pool runs at most.
func (p Pool) surge() int { return min(p.MaxSurge, *p.Replicas) }

func surgeWarnings(pools []Pool) []string {
	static := slices.DeleteFunc(slices.Clone(pools), func(p Pool) bool { return p.Network.DHCP })
	shared := shareOut(static)
	var warnings []string
	for i, p := range static {
		if p.IsControlPlane() {
			continue
		}
		if spare := shared.spare(i, p.surge()); spare < p.surge() {
			warnings = append(warnings, fmt.Sprintf("%s.maxSurge: a roll needs %s, and the pool has %d; add addresses, or set maxSurge to %d",
				p.Field, count(p.surge(), "spare address", "spare addresses"), spare, spare))
		}
	}
	return warnings
}
