package planner

import (
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// remediation is nil if no machine is replaced for being NotReady.
func (in Input) remediation() *spec.Remediation {
	if in.Scope.Repair {
		return new(in.Cluster.RepairRules())
	}
	return in.Cluster.Remediation
}

// repairReason has what only a repair replaces. ordinary is the first reason that any other update would have. So no control plane
// that lags behind the settings is renewed, which would take a roll further than the last update was asked to.
func (in Input) repairReason(pool spec.Pool, vm machine.VM, ordinary string) string {
	switch {
	case !in.Scope.Repair:
	case pool.Balancer && !vm.PoweredOn && !vm.Stopped && in.Scope.mayRepair(vm):
		return "it is powered off"
	case in.Scope.Renew && ordinary == certificatesDue:
		return certificatesDue
	}
	return ""
}

// vanished lists, for a repair, the machines of the last plan that once had a VM and have none now.
func (in Input) vanished() (names []string) {
	if !in.Scope.Repair {
		return nil
	}
	filled := map[machine.Slot]bool{}
	for _, vm := range in.VMs {
		filled[vm.Name.Slot] = true
	}
	for _, pool := range in.Cluster.Pools() {
		for _, entry := range in.Last.Pools[pool.Name] {
			registered := in.Health != nil && in.Health.Nodes[entry.Name].Name != ""
			existed := !entry.New || in.Stored[entry.Name] || registered
			s := machine.Slot{Pool: pool.Name, Index: entry.Slot()}
			if existed && !filled[s] && pool.Has(s.Index) && !slices.Contains(in.Cluster.Replace, entry.Name) {
				names = append(names, entry.Name)
			}
		}
	}
	return names
}

// checkRemediation stops at more failures than maxUnhealthy. VMs that vanish together may only be hidden by vCenter.
// A machine and its successor are one failure, or a repair that has failed could never be tried again.
func (in Input) checkRemediation() (problems spec.Problems) {
	unhealthy := in.vanished()
	gone, due := len(unhealthy), len(unhealthy) > 0
	counted := map[machine.Slot]bool{}
	for _, vm := range in.VMs {
		if !in.notReady(vm) || !vm.Name.WantedBy(in.Cluster) || slices.Contains(in.Cluster.Replace, vm.Name.String()) {
			continue
		}
		due = due || in.dueForRemediation(vm)
		if !counted[vm.Name.Slot] {
			counted[vm.Name.Slot] = true
			unhealthy = append(unhealthy, vm.Name.String())
		}
	}
	if !due || len(unhealthy) <= in.remediation().MaxUnhealthy {
		return nil
	}
	slices.Sort(unhealthy)
	state, remedy := "NotReady", "look at the network and the hosts first; "
	switch {
	case gone > 0:
		state = "NotReady or without a VM"
		remedy = "look at the hosts, and at what this account may see in vCenter, first; " +
			"if the VMs are really gone, name them, as in `slipway repair NODE NODE`, or run `slipway up`"
	case in.Scope.Repair:
		remedy += "to replace them all, name them, as in `slipway repair NODE NODE`"
	default:
		remedy += "to roll out a fix, unset remediation; to replace them all, raise the limit or name them in replace"
	}
	const mostNamed = 20
	problems.Add("remediation.maxUnhealthy", fmt.Sprintf("%d nodes are %s at once (%s), so the cause may lie outside them",
		len(unhealthy), state, machine.ListSome(unhealthy, mostNamed)), remedy)
	return problems
}

// checkRepairedEtcd keeps a repair from beginning an upgrade of etcd, which would go without its backup.
func (in Input) checkRepairedEtcd(name string, running []machine.VM) (problems spec.Problems) {
	tag := in.Cluster.ControlPlane.EtcdImageTag
	if in.Scope.Repair && !slices.ContainsFunc(running, func(vm machine.VM) bool { return vm.Mark.Shape["etcdImageTag"] == tag }) {
		problems.Add(spec.EtcdTagField, name+" would be rebuilt with another etcd than the other control planes run", finishUpgrade)
	}
	return problems
}

// finishUpgrade is the remedy in a repair, whose settings cannot be edited.
const finishUpgrade = "a repair takes no upgrade further; run `slipway up`, which also rebuilds it"
