package planner

import (
	"net/netip"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
)

// LostControlPlane is the refusal for a cluster that once ran and has no control plane VM left.
var LostControlPlane = spec.Problem{
	Field:   "controlPlane",
	Message: "every control plane VM is gone, and Slipway does not start an empty cluster in this one's place",
	Remedy: "if they are only out of the inventory or hidden from this account, bring them back; otherwise set restore.snapshot to a file " +
		"from `slipway backup`. Starting over with a destroy deletes the cluster's keys, and so voids every backup",
}

func (in Input) checkControlPlaneExists() spec.Problems {
	ran := in.Initialized || in.HasNodes() || in.Last.Generation > 0 && !in.Last.Initializing
	if !in.Live() && in.Cluster.Restore == nil && ran {
		return spec.Problems{LostControlPlane}
	}
	return nil
}

// NodesWithoutVM lists the nodes that are alive although vCenter shows no VM for them.
func (in Input) NodesWithoutVM() []string {
	if in.Health == nil {
		return nil
	}
	seen := map[string]bool{}
	for _, vm := range in.VMs {
		seen[vm.Name.String()] = true
	}
	var unseen []string
	for text, node := range in.Health.Nodes {
		name, ours := node.Machine(in.Cluster.Name)
		alive := node.Ready
		if name.IsControlPlane() {
			member, found := in.Health.Members.Find(text, netip.Addr{})
			alive = found && member.Serves()
		}
		if ours && alive && !seen[text] {
			unseen = append(unseen, text)
		}
	}
	slices.Sort(unseen)
	return unseen
}

// checkVMsVisible refuses to work on VMs that vCenter does not show or cannot reach. A VM that is merely hidden still
// has its address and its pods.
func (in Input) checkVMsVisible(plan Plan) spec.Problems {
	var problems spec.Problems
	for _, name := range in.NodesWithoutVM() {
		problems.Add(spec.ServerField, name+" is running, yet vCenter shows no such VM",
			"put its host back in the inventory, or give this account the right to see it")
	}
	for _, vm := range in.VMs {
		if vm.Disconnected && !plan.keeps(vm.Name) {
			problems.Add(spec.ServerField, "vCenter has lost touch with "+vm.Name.String()+", so it cannot be powered off",
				"reconnect its host; if that is dead for good, remove the host or the VM from the inventory")
		}
	}
	return problems
}
