package planner

import (
	"net/netip"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

// Input is what a plan is made from.
type Input struct {
	Cluster spec.Cluster
	// Last is the plan in state. It may be zero: all that matters is also marked on the VMs.
	Last Plan
	// Initialized says that the stack's state records a finished `kubeadm init`.
	Initialized bool
	// KeepHealthy replaces and removes no machine that works, whatever the settings say.
	KeepHealthy bool
	Scope       Scope
	// Scaled names the pools that shrink in spite of KeepHealthy and Scope.
	Scaled []string
	// Stored has the names and the BIOS UUIDs of the VMs for which state has a resource of the vSphere plugin. Nil, that is unknown.
	Stored map[string]bool
	VMs    []machine.VM
	// Taken are the names of all VMs that look like the cluster's, whoever made them, and the newest in state.
	Taken []machine.Name
	// Neighbours has the addresses that others use.
	Neighbours machine.Neighbours
	// MarkedNames has, by the key of a zone pool, the marks' names for the objects that the spec names in another way.
	MarkedNames map[string]machine.ObjectNames
	// Edit is what else has changed in the settings.
	Edit Edit
	// FirstBoot has, by pool, a digest of what the program adds to the first-boot data.
	FirstBoot map[string]string
	// DigestKey is for machine.ShapeOf.
	DigestKey []byte
	// Repairs are yet to be made. If they hide the cluster, the plan goes without its health.
	Repairs forecast.Repairs
	// Health must be set when NeedsHealth says so.
	Health *Health
	Now    time.Time

	// backends, and controlPlanes, which are the addresses of its slots, are set once the control plane is planned.
	backends, controlPlanes []netip.Addr
	// beyondLimit has the slots that Scope.Replacements leaves for a later update.
	beyondLimit map[machine.Slot]bool
	// shapes keeps those that Make has worked out, by zone pool, since each slot asks again.
	shapes map[string]machine.Shape
}

// Health is what the cluster says of itself.
type Health struct {
	Nodes   map[string]machine.Node
	Members quorum.Members
	// Version is that of an external control plane, which has no Members.
	Version spec.Version
}

// Live tells whether a control plane holds the cluster's data.
func (in Input) Live() bool {
	return in.Cluster.IsHosted() ||
		slices.ContainsFunc(in.VMs, func(vm machine.VM) bool { return vm.Name.IsControlPlane() && vm.HasJoined() })
}

// Nodes returns the VMs that are not load balancers.
func (in Input) Nodes() []machine.VM {
	return slices.DeleteFunc(slices.Clone(in.VMs), func(vm machine.VM) bool { return in.Cluster.IsBalancer(vm.Name.Pool) })
}

// HasNodes tells whether any machine has joined the cluster.
func (in Input) HasNodes() bool { return slices.ContainsFunc(in.Nodes(), machine.VM.HasJoined) }

// NeedsHealth tells whether the plan depends on the cluster's health. An update that changes no node does not
// need the API to answer, so it can repair the load balancers.
func (in Input) NeedsHealth() bool {
	if !in.Live() || in.Repairs.HideCluster() {
		return false
	}
	if in.Cluster.Remediation != nil || in.KeepHealthy {
		return true
	}
	in, _ = in.withLimit()
	slots := 0
	for _, pool := range in.Cluster.Pools() {
		if pool.Balancer {
			continue
		}
		for _, s := range in.slots(pool) {
			if !s.settled() {
				return true
			}
			slots++
		}
	}
	return slots != len(in.Nodes())
}
