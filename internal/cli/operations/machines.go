package operations

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
)

// The values of NodeStatus.Role.
const (
	controlPlaneRole = "control-plane"
	workerRole       = "worker"
	balancerRole     = "balancer"
)

// The values of NodeStatus.VM.
const (
	on           = "on"
	off          = "off"
	disconnected = "disconnected"
	noVM         = "none"
)

// The values of NodeStatus.State.
const (
	awaited  = "planned"
	cloned   = "cloned"
	joining  = "joining"
	untried  = "joined, being tried"
	serving  = "serving"
	broken   = "not serving"
	unseen   = "unknown"
	failed   = "failed"
	outgoing = "due to go"
	leaving  = "leaving"
	left     = "left"
	leftOver = "left over"
	foreign  = "not this stack's"
)

// machineView is one machine, from all who know of it.
type machineView struct {
	NodeStatus
	name    machine.Name
	address netip.Addr
	expiry  time.Time
	// planned says that the last update set out to have it, and recorded that an update has seen it serve.
	planned, recorded bool
	// asked says that the API has answered.
	asked bool
	node  *kube.Inspection
}

// mustWork is false for a machine on its way in or out.
func (m machineView) mustWork() bool {
	return slices.Contains([]string{serving, broken, unseen, outgoing}, m.State)
}

// isMoving tells whether an update has something left to do about it.
func (m machineView) isMoving() bool {
	return m.State != foreign && m.State != leftOver && (!m.mustWork() || !m.planned || !m.recorded)
}

// machines has the control plane first, and then each pool by its slots.
func (seen survey) machines() (list []machineView) {
	planned := map[string]planner.Entry{}
	for _, entries := range seen.record.Planned {
		for _, entry := range entries {
			planned[entry.Name] = entry
		}
	}
	names := slices.Concat(slices.Collect(maps.Keys(planned)), slices.Collect(maps.Keys(seen.vms)), slices.Collect(maps.Keys(seen.nodes)))
	// State keeps a node that has gone until the end of the update, so it counts only if nothing else can tell.
	if seen.vms == nil && seen.nodes == nil {
		names = slices.AppendSeq(names, maps.Keys(seen.record.Nodes))
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		list = append(list, seen.machine(name, planned[name]))
	}
	rank := map[string]int{controlPlaneRole: 0, balancerRole: 1, workerRole: 2}
	slices.SortStableFunc(list, func(a, b machineView) int {
		return cmp.Or(rank[a.Role]-rank[b.Role], cmp.Compare(a.Pool, b.Pool), a.name.Index-b.name.Index, a.name.Generation-b.name.Generation)
	})
	return list
}

func (seen survey) machine(name string, entry planner.Entry) machineView {
	stored, recorded := seen.record.Nodes[name]
	vm, hasVM := seen.vms[name]
	m := machineView{NodeStatus: NodeStatus{Name: name, Role: workerRole}, planned: entry.Name != "", recorded: recorded, asked: seen.nodes != nil}
	m.name, _ = machine.ParseName(seen.record.Identity.Name, name)
	m.expiry = cmp.Or(vm.Status.CertificateExpiry, stored.CertificateExpiry)
	m.address = cmp.Or(vm.Status.Address, stored.Address, vm.Mark.Address, entry.Address)
	if m.address.IsValid() {
		m.Address = m.address.String()
	}
	if node, exists := seen.nodes[name]; exists {
		m.node, m.Ready, m.Cordoned, m.Version = &node, node.Ready, node.Cordoned, node.Version.String()
	}
	if m.node != nil && m.node.ControlPlane || m.name.IsControlPlane() {
		m.Role = controlPlaneRole
	} else if seen.record.Settings().IsBalancer(m.name.Pool) {
		m.Role = balancerRole
	}

	if m.node != nil && (m.name.Pool == "" || m.node.IsForeignTo(vm) && (!recorded || m.node.ProviderID != stored.ProviderID)) {
		m.State = foreign
		return m
	}
	m.Pool, m.VM = m.name.Pool, powerState(vm, hasVM, seen.vms != nil)
	if hasVM {
		m.State = m.stateOf(vm)
	} else {
		m.State = m.stateWithoutVM(seen.vms != nil)
	}
	switch isNode := m.Role != balancerRole; {
	case m.State != serving:
	case m.VM != "" && m.VM != on || isNode && m.asked && !m.Ready:
		m.State = broken
	case isNode && !m.asked:
		m.State = unseen
	}
	return m
}

func powerState(vm machine.VM, exists, asked bool) string {
	switch {
	case !asked:
		return ""
	case !exists:
		return noVM
	case vm.Disconnected:
		return disconnected
	case vm.PoweredOn:
		return on
	}
	return off
}

func (m machineView) stateOf(vm machine.VM) string {
	switch phase := vm.Status.Phase; {
	case phase == machine.Cloned:
		return cloned
	case phase == machine.Joining:
		return joining
	case phase == machine.Failed:
		return failed
	case phase == machine.Leaving:
		return leaving
	case phase == machine.Left:
		return left
	case vm.Status.Unverified:
		return untried
	case !m.planned:
		return outgoing
	}
	return serving
}

// stateWithoutVM goes by state and the cluster alone.
func (m machineView) stateWithoutVM(isGone bool) string {
	switch {
	case m.planned && m.recorded:
		return serving
	case m.planned && m.node == nil:
		return awaited
	case m.planned:
		return joining
	case !m.recorded && (isGone || !m.Ready):
		return leftOver
	case isGone || m.asked && (!m.Ready || m.node.Draining):
		return leaving
	}
	return outgoing
}
